from dataclasses import fields
from pathlib import Path

from dfi_omnistereo_ros.files import read_yaml, validated
from dfi_omnistereo_ros.settings import Settings


def test_the_config_file_and_the_manual_hold_every_setting():
    root = Path(__file__).parents[1]
    values = read_yaml(root / "config/omnistereo.yaml")["/**"]["ros__parameters"]
    assert validated(Settings, values, "") == Settings() and len(values) == len(fields(Settings))
    assert [name for name in values if f"`{name}`" not in (root / "docs/node.md").read_text()] == []


def test_no_nav2_source_marks_the_ends_of_free_beams():
    costmap = read_yaml(Path(__file__).parents[1] / "config/nav2_costmap.yaml")["local_costmap"]["local_costmap"]
    layer = costmap["ros__parameters"]["obstacle_layer"]
    sources = [layer[name] for name in layer["observation_sources"].split()]
    assert {(source["marking"], source["clearing"], source["inf_is_valid"]) for source in sources} == {
        (True, False, False),
        (False, True, True),
    }
