"""The demo, with and without ROS."""

import sys
from importlib.util import find_spec

import pytest


@pytest.mark.parametrize("with_ros", [True, False])
def test_the_demo_gives_depth(cli, tmp_path, monkeypatch, with_ros):
    if with_ros and not find_spec("rclpy"):
        pytest.skip("rclpy has no build for this platform")
    if not with_ros:
        monkeypatch.setitem(sys.modules, "rclpy", None)  # as if it were not installed
    code, text = cli("demo", "--out", tmp_path, "--frames", 2, "--width", 960, "--seconds", 2)
    assert code == 0, text
    assert ("from the ROS node" if with_ros else "without the ROS node, because rclpy") in text
    assert float(text.split("Rate: ")[1].split()[0]) > 0
    assert float(text.split("median ")[1].split("%")[0]) < 3
    assert {path.name for path in tmp_path.iterdir()} == {"preview.png", "cloud.ply"}


@pytest.mark.parametrize(
    "options",
    [
        ("--cameras-only", "--model", "small"),
        ("--cameras-only", "--seconds", "3"),
        ("--frames", "2", "--ros-args", "-p", "resolution:=0.5"),
    ],
)
def test_an_option_without_effect_is_refused(cli, options):
    code, text = cli("demo", *options)
    assert code == 1 and "has no effect" in text
