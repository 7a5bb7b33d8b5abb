"""A simulated walk with a late camera, through `bag`: our odometry, and other people's on our cloud."""

import numpy as np
import odometry
import pytest

from dfi_omnistereo_ros.cli import main
from dfi_omnistereo_ros.simulation.recording import record_walk
from dfi_omnistereo_ros.simulation.walk import Walk

FRAMES = 22


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    walk = Walk(960, misalignment_deg=(1.5, -2, 4))
    record_walk(folder / "walk", walk, FRAMES, rate=5, speed=1.3, jpeg=True, hidden_skew=0.016)
    options = ["--baseline", "0.2", "--outputs", "points", "odom", "--base-frame", "base_link"]
    assert main(["bag", str(folder / "walk"), *options, "--out", str(folder / "out")]) == 0
    return folder / "walk", folder / "out"


def test_our_odometry_follows_the_robots_base_within_its_covariance(bags):
    truth = odometry.true_poses(bags[0], "base_link")
    travelled, miss = odometry.drift(odometry.own_odometry(bags[1]), truth)
    assert travelled > 4
    assert miss < 0.01 * travelled
    messages = list(odometry.messages_of(bags[1], "/omnistereo/odom"))
    assert len(messages) == FRAMES
    last = messages[-1]
    assert (last.header.frame_id, last.child_frame_id) == ("odom", "base_link")
    assert last.twist.twist.linear.x == pytest.approx(1.3, abs=0.03)
    assert miss / 3 < np.sqrt(last.pose.covariance.reshape(6, 6)[:3, :3].trace()) < 0.03 * travelled


def test_small_gicp_follows_the_cloud(bags):
    travelled, miss = odometry.drift(odometry.small_gicp(bags[1]), odometry.true_poses(bags[0]))
    assert miss < 0.02 * travelled


def test_kiss_icp_follows_the_cloud_from_a_standstill(bags):
    """With finer voxels than shipped, whose own error of 8 cm would hide that of the cloud on so short a walk."""
    pytest.importorskip("kiss_icp", reason="it has wheels for Python 3.12 and 3.13 only")
    travelled, miss = odometry.drift(odometry.kiss_icp(bags[1], voxel_size=0.2), odometry.true_poses(bags[0]))
    assert travelled > 4
    assert miss < 0.02 * travelled
