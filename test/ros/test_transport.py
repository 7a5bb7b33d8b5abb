"""The choice of a Fast DDS profile."""

import shutil
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from dfi_omnistereo_ros.ros.transport import transport_environment

FRAME_BYTES = 1920 * 960 * 3


@pytest.mark.parametrize("free_mb", [64, 256, 512, 8000])  # Docker gives 64 by default
def test_the_node_and_two_drivers_fit_in_shared_memory(monkeypatch, tmp_path, free_mb):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mb * 2**20))
    (profile,) = transport_environment({}, tmp_path).values()
    segment = int(ElementTree.parse(profile).findtext(".//{*}segment_size"))
    assert 3 * 1.1 * segment < free_mb * 2**20  # Fast DDS adds a few percent
    assert segment > 2 * FRAME_BYTES
    assert (Path(profile).name == "fastdds.xml") == (free_mb >= 512)


@pytest.mark.parametrize(("rclpy", "prefix"), [("7.1.6", "FASTRTPS"), ("9.1.2", "FASTDDS"), ("10.0.0", "FASTDDS")])
def test_each_distribution_gets_only_the_variable_that_it_reads(monkeypatch, tmp_path, rclpy, prefix):
    info = tmp_path / f"rclpy-{rclpy}.egg-info"
    info.mkdir()
    (info / "PKG-INFO").write_text(f"Name: rclpy\nVersion: {rclpy}\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(transport_environment({})) == [f"{prefix}_DEFAULT_PROFILES_FILE"]


@pytest.mark.parametrize("prefix", ["FASTRTPS", "FASTDDS"])
def test_a_profile_of_the_users_is_left_alone(prefix):
    assert transport_environment({f"{prefix}_DEFAULT_PROFILES_FILE": "mine.xml"}) == {}
