"""The last frames help the present one, and nothing of them lingers."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from drives import MISALIGNMENT, PERIOD, STEADY, STILL
from scenery import BASELINE, boxes, mottled, range_error

from dfi_omnistereo_ros import DepthEstimator, Filters, Rig
from dfi_omnistereo_ros.depth.fusion import Fusion, Measured
from dfi_omnistereo_ros.depth.resampling import OpenCvResampler, TorchResampler
from dfi_omnistereo_ros.geometry.rectification import regridded
from dfi_omnistereo_ros.geometry.sphere import Grid

CALIBRATED = MISALIGNMENT.applied_to(Rig(BASELINE))
ROOM = ((0, 0, 0.75), (8, 7, 3.5), mottled(tile=4))


@cache
def room_with_person(x=None):
    person = [] if x is None else [((x, 0.5, -0.1), (0.4, 0.3, 1.8), mottled((1, 0.6, 0.4), 0.7))]
    return boxes(ROOM, *person)


def last_frame(pairs, estimator=None):
    estimator = estimator or DepthEstimator(CALIBRATED)
    return [estimator(*pair[:2]) for pair in pairs][-1]


def errors_of(frame, truth):
    return np.abs(frame.depth / regridded(truth, Grid(*truth.shape), frame.grid) - 1)


@pytest.mark.parametrize("drive", [STILL, STEADY], ids=["at rest", "turning"])
def test_the_last_frames_make_the_range_more_precise(drive):
    pairs = [drive.pair(index) for index in range(6)]
    estimator = DepthEstimator(CALIBRATED)
    fused = [range_error(estimator(*pair[:2]), pair[2]) for pair in pairs]
    alone = [range_error(last_frame([pair]), pair[2]) for pair in pairs[3:]]
    assert np.mean(fused[3:]) < 0.92 * np.mean(alone)  # over three frames, as one frame's ratio scatters by 0.03


@pytest.mark.parametrize("drive", [STILL, STEADY], ids=["at rest", "turning"])
def test_a_person_appears_in_the_frame_that_shows_them_and_leaves_no_trail(drive):
    estimator = DepthEstimator(CALIBRATED)
    before = None
    for index, x in enumerate([None, None, None, -0.6, -0.45, -0.3, None]):
        pair = drive.pair(index, scene=room_with_person(x))
        frame = estimator(*pair[:2])
        assert not frame.odometry.lost
        if index >= 3:
            stale = drive.bottom(index, room_with_person(before))[1]
            changed = regridded(np.abs(stale / pair[2] - 1), Grid(*stale.shape), frame.grid) > 0.2
            fused, alone = (errors_of(one, pair[2])[changed] for one in (frame, last_frame([pair])))
            assert changed.sum() > 300
            assert np.mean(fused < 0.1) > max(np.mean(alone < 0.1) - 0.03, 0.4)
            assert np.mean(fused > 0.2) < np.mean(alone > 0.2) + 0.02
        before = x
    np.testing.assert_allclose(frame.odometry.pose, drive.motion(6), atol=0.015)


@pytest.mark.parametrize("change", ["cut", "loop", "size", "filters", "pause"])
def test_it_starts_afresh(change):
    """The aligned rig at rest has the same pose in every pair, so its frame must equal that of a new estimator."""
    estimator = DepthEstimator(CALIBRATED)
    for index in range(3):
        estimator(*STILL.pair(index)[:2], stamp=5 + index * PERIOD)
    elsewhere = boxes(((0, 0, 0.7), (8.2, 7.1, 3.5), mottled(tile=2.3)))
    pair = replace(STILL, width=480 if change == "size" else 640).pair(3, scene=elsewhere if change == "cut" else None)
    fresh = DepthEstimator(CALIBRATED)
    if change == "filters":
        estimator.filters = fresh.filters = Filters(min_confidence=0.9)
    frame = estimator(*pair[:2], stamp={"loop": 5.0, "pause": 60.0}.get(change, 5.3))
    np.testing.assert_array_equal(frame.depth, fresh(*pair[:2]).depth)


def test_match_has_no_memory():
    estimator = DepthEstimator(CALIBRATED)
    pair = STEADY.pair(3)[:2]
    before = estimator.match(*pair)
    last_frame([STEADY.pair(index) for index in range(3)], estimator)
    np.testing.assert_array_equal(estimator.match(*pair), before)


@pytest.mark.parametrize("resampler", [OpenCvResampler(), TorchResampler(torch.device("cpu"))], ids=["CPU", "GPU's"])
def test_the_past_fills_in_only_what_the_present_confirms_and_only_for_a_while(resampler):
    grid = Grid(320, 960, (-60, 60))
    fusion = Fusion(resampler, BASELINE)

    def fused(ranges, valid, brightness=(100,) * 4, too_near=(0,) * 4):
        """Each argument gives one value for each quarter of the panorama."""
        depth, valid, grey, too_near = (
            torch.tensor(values).float().repeat_interleave(240).repeat(320, 1)
            for values in (ranges, valid, brightness, too_near)
        )
        measured = Measured(depth, valid, 0.9 * valid, too_near)
        fusion(measured, grey[..., None].repeat(1, 1, 3).byte(), grid, np.eye(4), 0.5)
        assert (measured.confidence >= 0.5 * measured.valid).all()
        return measured.valid[160, 120::240].tolist()

    for _ in range(4):
        fused([3] * 4, [1] * 4)
    assert fused([3.02, 2, 3, 3], [0] * 4, brightness=(100, 100, 130, 100), too_near=(0, 0, 0, 1)) == [1, 0, 0, 0]
    assert [fused([3] * 4, [0] * 4) for _ in range(5)][-1] == [0] * 4
