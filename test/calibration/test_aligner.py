"""A rig over time: what is fixed, what the motion adds, and what is a knock."""

from dataclasses import replace

import numpy as np
import pytest
from drives import MISALIGNMENT, PERIOD, STEADY, STILL, Drive
from scenery import BASELINE, range_error

from dfi_omnistereo_ros import DepthEstimator, Rig, RigError
from dfi_omnistereo_ros.depth.feed import Feed
from dfi_omnistereo_ros.geometry.alignment import Alignment
from dfi_omnistereo_ros.geometry.rectification import Pyramid
from dfi_omnistereo_ros.model.config import Conventions

CALIBRATED = MISALIGNMENT.applied_to(Rig(BASELINE))


def followed(pairs, rig=CALIBRATED, skews=None):
    estimator = DepthEstimator(rig)
    for index, pair in enumerate(pairs):
        estimator.inspect(*pair[:2], stamp=index * PERIOD, skew=skews[index] if skews else 0.0)
    return estimator


def test_a_late_camera_on_a_turning_robot_costs_no_accuracy_and_is_no_knock():
    estimator = followed(STEADY.pair(index) for index in range(6))
    top, bottom, truth = STEADY.pair(6)
    at_rest = DepthEstimator(CALIBRATED)(replace(STEADY, late=0).top(6), bottom)
    assert range_error(estimator(top, bottom, stamp=6 * PERIOD), truth) < range_error(at_rest, truth)
    assert estimator.aligner.pose.lean_deg == pytest.approx(5.9, abs=0.6)
    assert estimator.aligner.alignment.degrees_from(MISALIGNMENT) < 0.05
    assert estimator.aligner.knocks == 0
    assert estimator.delay == pytest.approx(-0.016, abs=0.002)


def test_a_skew_that_the_stamps_show_is_no_delay():
    skews = [0.016, -0.01, 0.03, 0.0, 0.016]
    estimator = followed((replace(STEADY, late=late).pair(index) for index, late in enumerate(skews)), skews=skews)
    assert estimator.delay == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize("pairs", [5, 9], ids=["still moving", "stopped"])
def test_a_rig_that_starts_in_motion_does_not_keep_the_motion_as_its_alignment(pairs):
    drive = Drive(stops_at=0.5)
    aligner = followed((drive.pair(index) for index in range(pairs)), Rig(BASELINE)).aligner
    assert aligner.alignment.lean_deg < 0.7
    assert aligner.alignment.degrees_from(MISALIGNMENT) < 0.08
    assert aligner.knocks == 0


def test_at_rest_the_delay_is_unknown_and_the_resampling_is_kept():
    aligner = followed(STILL.pair(index) for index in range(5)).aligner
    assert aligner.delay is None
    assert aligner.pose == aligner.alignment == MISALIGNMENT


@pytest.mark.parametrize("drive", [STILL, STEADY], ids=["at rest", "turning"])
@pytest.mark.parametrize("knocked", [Alignment((2.0, -2.0, 4.0)), Alignment((3.0, -5.0, 30.0))])
def test_a_knock_is_corrected_in_the_frame_that_shows_it_and_reported_once_it_lasts(drive, knocked, caplog):
    estimator = followed(drive.pair(index) for index in range(3))
    top, bottom, truth = drive.pair(3, knocked)
    assert range_error(estimator(top, bottom), truth) < 0.02
    assert estimator.aligner.knocks == 0
    for index in range(4, 7):
        estimator.inspect(*drive.pair(index, knocked)[:2])
    assert estimator.aligner.knocks == 1
    assert "moved" in caplog.text
    assert estimator.aligner.alignment.degrees_from(knocked) < 0.1


def test_shaking_is_no_knock_and_does_not_hide_one():
    shakes = [(0, 0, 0), (0.5, 0, 0), (-0.5, 0.3, 0), (0, -0.6, 0), (0.4, 0.4, 0), *[(0, 0.6, 0)] * 4]
    pairs = [
        STILL.pair(index, Alignment(tuple(np.add(MISALIGNMENT.rotation_deg, shake))))
        for index, shake in enumerate(shakes)
    ]
    assert followed(pairs[:-1]).aligner.knocks == 0
    assert followed(pairs).aligner.knocks == 1


def test_a_change_of_the_delay_is_no_knock():
    pairs = [replace(STEADY, late=0.016 if index < 4 else -0.025).pair(index) for index in range(9)]
    estimator = followed(pairs)
    assert estimator.delay == pytest.approx(0.025, abs=0.003)
    assert estimator.aligner.knocks == 0


@pytest.mark.parametrize("rig", [Rig(BASELINE), CALIBRATED], ids=["uncalibrated", "calibrated"])
def test_a_darker_camera_is_aligned_as_well(rig):
    pairs = [(STILL.top(index) // 4, STILL.bottom(index)[0]) for index in range(2)]
    assert followed(pairs, rig).aligner.pose.degrees_from(MISALIGNMENT) < 0.08


@pytest.mark.parametrize("drive", [STEADY, Drive(speed=0.3), Drive(speed=0), STILL])
@pytest.mark.parametrize("apart", [1, -1])
def test_one_camera_on_both_inputs_a_frame_apart_is_refused_by_name(drive, apart):
    for rig in (Rig(BASELINE), Alignment().applied_to(Rig(BASELINE))):
        with pytest.raises(RigError, match="both inputs carry the same"):
            DepthEstimator(rig).inspect(drive.bottom(1 + apart)[0], drive.bottom(1)[0])


@pytest.mark.parametrize(("yaw", "taken_out"), [(180, 180), (-70, -70), (2, 0)])
def test_weights_that_want_unaligned_input_get_only_a_large_yaw_taken_out(yaw, taken_out):
    top, bottom, _ = STILL.pair(0, Alignment((1, -1, yaw)))
    pose = Feed(Rig(BASELINE), Conventions(1, align=False))((Pyramid(top), Pyramid(bottom))).alignment
    assert pose.degrees_from(Alignment((0, 0, taken_out))) < 0.1
    assert pose.lean_deg == 0
