"""The launch files, under `ros2 launch` after `colcon build`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from live_node import call, cloud_of
from rcl_interfaces.srv import GetParameters
from scenery import assert_targets_found

from dfi_omnistereo_ros.tools.harness import Client, NodeProcess

pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and shutil.which("colcon")), reason="ros2 and colcon are not on the path"
)
ROOT = Path(__file__).parents[2]
PACKAGE = "dfi_omnistereo_ros"

DRIVER = """
<launch>
  <arg name="frame_id" default="own_frame"/>
  <arg name="model" default="own_model"/>
  <arg name="namespace" default="own_namespace"/>
  <arg name="serial" default="none"/>
  <executable output="screen" cmd="echo driver $(var frame_id) $(var model) $(var namespace) $(var serial)"/>
  <executable output="screen" cmd="printenv FASTRTPS_DEFAULT_PROFILES_FILE FASTDDS_DEFAULT_PROFILES_FILE"/>
</launch>
"""
ROBOT = """
<launch>
  <group scoped="false">
    <push-ros-namespace namespace="robot"/>
    <include file="$(find-pkg-share dfi_omnistereo_ros)/launch/omnistereo.launch.py"/>
  </group>
  <arg name="frame_id" default="own_frame"/>
  <executable cmd="sleep 1000"/>
  <log message="robot $(var frame_id)"/>
</launch>
"""


class Workspace:
    def __init__(self, folder, *options):
        self.folder = folder
        ignored = shutil.ignore_patterns(".*", "*.egg-info", "build", "install", "runs")
        shutil.copytree(ROOT, folder / "src/package", ignore=ignored)
        subprocess.run(["colcon", "build", *options], cwd=folder, check=True, capture_output=True)

    def command(self, *arguments):
        """As the README says: the workspace is sourced, and then the virtual environment."""
        script = (
            f"cd {self.folder}; source install/setup.bash; export PATH={os.path.dirname(sys.executable)}:$PATH;"
            f" exec ros2 launch {shlex.join(map(str, arguments))}"
        )
        return ["bash", "-c", script]

    def run(self, *arguments):
        """For a launch that must end by itself."""
        result = subprocess.run(self.command(*arguments), capture_output=True, text=True, timeout=120)
        return result.stdout + result.stderr


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("workspace"))


def assert_clean_end(launch, deaths=0):
    assert launch.stop() == 0 and "Traceback" not in launch.log, launch.log
    assert launch.log.count("has died") == deaths, launch.log


def test_the_node_serves_and_is_started_again_when_killed(workspace, pair):
    arguments = ("baseline:=0.2", "top:=a/top", "bottom:=a/bottom", "namespace:=launched", "max_range:=15")
    command = workspace.command(PACKAGE, "omnistereo.launch.py", *arguments, "elevation_deg:=[-90, 90.0]")
    with NodeProcess(command) as launch, Client(("points",), "launched") as client:
        client.restart_cameras("a/{}", reliable=False)
        client.ask(*pair)
        assert_targets_found(cloud_of(client))
        (killed,) = psutil.Process(launch.process.pid).children()
        killed.kill()  # as the kernel does when memory runs out
        killed.wait(10)
        client.ask(*pair)
        assert_targets_found(cloud_of(client))
        assert_clean_end(launch, deaths=1)


def test_a_symlinked_build_starts_and_rviz_leaves_the_frame_alone(pair, tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    workspace = Workspace(tmp_path, "--symlink-install")
    command = workspace.command(PACKAGE, "omnistereo.launch.py", "baseline:=0.2", "namespace:=linked", "rviz:=true")
    with NodeProcess(command) as launch, Client(("points",), "linked") as client:
        client.ask(*pair)
        assert client.latest["points"].header.frame_id == "bottom_camera"
        children = psutil.Process(launch.process.pid).children()
        assert launch.stop() == 0
    assert not any(child.is_running() for child in children)


def test_the_demo_launch(workspace):
    command = workspace.command(PACKAGE, "demo.launch.py", "namespace:=shown", "rviz:=false")
    with NodeProcess(command) as launch, Client(("points",), "shown") as client:
        client.stop_cameras()
        assert client.spin(300, lambda: "points" in client.latest) and len(cloud_of(client)) > 200_000
        assert_clean_end(launch)


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("baseline:=191", "millimetres"),
        ("max_range:=[far", "max_range"),
        ("mount:=0 0 high", "six numbers"),
        ("params_file:=missing.yaml", "missing.yaml is not one"),
    ],
)
def test_a_refused_argument_is_named_once(workspace, argument, cause):
    log = workspace.run(PACKAGE, "omnistereo.launch.py", "baseline:=0.2", argument)
    assert log.count(cause) == 1 and "Traceback" not in log and "exception" not in log, log


def test_drivers_get_the_transport_and_their_own_arguments_but_not_ours(workspace, tmp_path, monkeypatch):
    for prefix in ("FASTRTPS", "FASTDDS"):
        monkeypatch.delenv(f"{prefix}_DEFAULT_PROFILES_FILE", raising=False)
    (driver := tmp_path / "driver.launch.xml").write_text(DRIVER)
    arguments = (f"cameras:={driver}", "frame_id:=ours", "model:=lite", "namespace:=ours", "serial:=7")
    log = workspace.run(PACKAGE, "omnistereo.launch.py", *arguments)  # without a baseline, so that it ends
    assert "] driver own_frame own_model own_namespace 7" in log and "ros/fastdds" in log, log


def test_a_launch_that_includes_ours_outlives_a_refusal_and_keeps_its_arguments(workspace, tmp_path):
    (robot := tmp_path / "robot.launch.xml").write_text(ROBOT)
    with NodeProcess(workspace.command(robot, "baseline:=191"), until="has died") as launch:
        with pytest.raises(subprocess.TimeoutExpired):
            launch.process.wait(3)
        assert launch.log.count("millimetres") == 1 and "robot own_frame" in launch.log
        assert "__ns:=/robot" in launch.log


@pytest.fixture
def printing_kiss_icp(tmp_path, monkeypatch):
    """A package of that name whose program prints the parameter files that it is given."""
    index = tmp_path / "share/ament_index/resource_index/packages"
    program = tmp_path / "lib/kiss_icp/kiss_icp_node"
    for folder in (index, program.parent):
        folder.mkdir(parents=True)
    (index / "kiss_icp").touch()
    program.write_text('#!/bin/sh\nfor word; do if [ -f "$word" ]; then cat "$word"; fi; done\n')
    program.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)


@pytest.mark.parametrize(
    ("odometry", "frame", "inverted"), [("auto", "odom", "false"), ("robot", "odom_lidar", "true")]
)
def test_kiss_icp_never_gives_base_link_a_second_parent(workspace, printing_kiss_icp, odometry, frame, inverted):
    log = workspace.run(PACKAGE, "mapping.launch.py", f"odometry:={odometry}")
    for line in ("base_frame: base_link", f"lidar_odom_frame: {frame}\n", f"invert_odom_tf: {inverted}", "voxel_size"):
        assert line in log, log


def test_mapping_starts_the_node_as_the_source_of_odometry(workspace, printing_kiss_icp):
    arguments = ("baseline:=0.2", "odometry:=camera", "namespace:=mapped")
    with NodeProcess(workspace.command(PACKAGE, "mapping.launch.py", *arguments)), Client((), "mapped") as client:
        request = GetParameters.Request(names=["publish_tf", "base_frame", "frame_id"])
        publish_tf, base_frame, frame_id = call(client, GetParameters, "get_parameters", request).values
    assert publish_tf.bool_value
    assert (base_frame.string_value, frame_id.string_value) == ("base_link", "mapped/omnistereo")
