from dataclasses import replace

import cv2
import numpy as np
import pytest
from drives import MISALIGNMENT, PERIOD, STEADY, STILL, Drive
from scenery import BASELINE, boxes, mottled
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros import Camera, DepthEstimator, Rig
from dfi_omnistereo_ros.depth.odometry import Odometry
from dfi_omnistereo_ros.errors import InputError
from dfi_omnistereo_ros.images import write_image

CALIBRATED = MISALIGNMENT.applied_to(Rig(BASELINE))


def track(pairs, rig=CALIBRATED, stamps=None):
    estimator = DepthEstimator(rig)
    return [
        estimator.inspect(*pair[:2], stamp=stamps[index] if stamps else index * PERIOD)
        for index, pair in enumerate(pairs)
    ]


def error_of(odometry, truth):
    """Metres and radians, in the moving frame."""
    miss = np.linalg.inv(truth) @ odometry.pose
    return np.concatenate([miss[:3, 3], Rotation.from_matrix(miss[:3, :3]).as_rotvec()])


def test_a_drive_is_followed_to_within_a_percent_and_within_its_covariance():
    last = track(STEADY.pair(index) for index in range(9))[-1]
    error = error_of(last, STEADY.motion(8))
    assert np.linalg.norm(error[:3]) < 0.01 * 8 * PERIOD * STEADY.speed
    assert np.degrees(np.linalg.norm(error[3:])) < 0.15
    assert 0.3 < error @ np.linalg.solve(last.covariance, error) < 20
    np.testing.assert_allclose(last.velocity, [STEADY.speed, 0, 0, 0, 0, STEADY.turn_rate], atol=0.03)


def test_a_robot_that_stands_does_not_drift():
    poses = track(STILL.pair(index % 5) for index in range(40))
    assert np.abs(error_of(poses[-1], np.eye(4))).max() < 0.001
    assert np.trace(poses[-1].covariance) < 2 * np.trace(poses[1].covariance)


@pytest.mark.parametrize(("speed", "turn_rate"), [(0, 15), (4, 0), (3, -6)])
def test_large_steps_are_followed_as_when_a_slow_computer_drops_frames(speed, turn_rate):
    drive = Drive(speed, turn_rate, late=0)
    poses = track(drive.pair(index) for index in range(3))
    assert not any(pose.lost for pose in poses)
    assert np.abs(error_of(poses[-1], drive.motion(2))).max() < 0.02


def test_after_a_cut_it_says_that_it_is_lost_and_goes_on_from_the_last_pose():
    elsewhere = boxes(((0, 0, 0.5), (5, 9, 3), mottled(tile=2.3)))
    poses = track(STEADY.pair(index, scene=elsewhere if index > 2 else None) for index in range(6))
    assert [pose.lost for pose in poses] == [False, False, False, True, False, False]
    np.testing.assert_array_equal(poses[3].pose, poses[2].pose)
    assert all(np.diag(covariance).min() > 1000 for covariance in poses[3].message_covariances())
    assert np.linalg.norm(poses[5].pose[:3, 3] - poses[3].pose[:3, 3]) == pytest.approx(0.26, abs=0.005)
    error = error_of(poses[5], STEADY.motion(5))
    assert error @ np.linalg.solve(poses[5].covariance, error) < 20  # it knows what it may have missed


def test_a_bag_that_loops_starts_at_the_origin_again():
    poses = track([STEADY.pair(index % 3) for index in range(6)], stamps=[5.0, 5.1, 5.2] * 2)
    np.testing.assert_array_equal(poses[3].pose, np.eye(4))
    np.testing.assert_allclose(poses[5].pose, poses[2].pose, atol=0.003)


def test_a_stamp_that_repeats_does_not_move_the_pose_to_the_origin():
    poses = track([STEADY.pair(index) for index in range(4)], stamps=[5.0, 5.1, 5.1, 5.2])
    assert np.abs(error_of(poses[-1], STEADY.motion(3))).max() < 0.005
    assert poses[2].velocity[0] == pytest.approx(STEADY.speed, abs=0.05)


@pytest.mark.parametrize("times", [{"stamp": np.nan}, {"stamp": 1.0, "skew": np.inf}])
def test_a_time_that_is_no_number_is_refused(times):
    with pytest.raises(InputError, match="finite seconds"):
        DepthEstimator(CALIBRATED).inspect(*STILL.pair(0)[:2], **times)


def test_a_change_of_size_costs_one_pose():
    poses = track(replace(STEADY, width=640 if index < 2 else 480).pair(index) for index in range(4))
    assert [pose.lost for pose in poses] == [False, False, True, False]


def test_a_bottom_camera_that_hangs_upside_down_moves_in_its_own_frame():
    pairs = [(STEADY.top(index), cv2.flip(STEADY.bottom(index)[0], -1)) for index in range(3)]
    last = track(pairs, replace(CALIBRATED, bottom=Camera(upside_down=True)))[-1]
    np.testing.assert_allclose(last.velocity, [STEADY.speed, 0, 0, 0, 0, -STEADY.turn_rate], atol=0.03)


def test_the_masked_robot_does_not_hold_the_odometry_back(tmp_path):
    keep = np.zeros((320, 640, 3), np.uint8)
    keep[:130] = 255
    write_image(tmp_path / "mask.png", keep)
    drive = replace(STEADY, late=0)
    pairs = [
        [np.where(keep, *views) for views in zip(drive.pair(i)[:2], drive.pair(0), strict=False)] for i in range(3)
    ]
    last = track(pairs, replace(CALIBRATED, mask=str(tmp_path / "mask.png")))[-1]
    assert np.abs(error_of(last, drive.motion(2))).max() < 0.015


def test_a_base_behind_the_camera_stands_still_while_the_camera_swings_round_it():
    base_from_camera = np.eye(4)
    base_from_camera[:3, 3] = (0.5, 0, 0.8)
    swung = np.eye(4)
    swung[:3, :3] = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    swung[:3, 3] = (-0.5, 0.5, 0)
    yaw_only = np.diag([0, 0, 0, 0, 0, 1.0])
    base = Odometry(swung, yaw_only, np.array([0, 0.5, 0, 0, 0, 1]), yaw_only).of_frame(base_from_camera)
    np.testing.assert_allclose(base.pose[:3, 3], 0, atol=1e-12)
    np.testing.assert_allclose(base.velocity, [0, 0, 0, 0, 0, 1], atol=1e-12)
    np.testing.assert_allclose(np.diag(base.covariance), [0, 0.25, 0, 0, 0, 1], atol=1e-12)
    np.testing.assert_allclose(np.diag(base.message_covariances()[0])[:2], [0.25, 0], atol=1e-12)
