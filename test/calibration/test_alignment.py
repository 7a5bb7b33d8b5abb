from dataclasses import replace

import numpy as np
import pytest
from scenery import ALIGNED, BASELINE, dual_fisheye, range_error, shoot, targets_pair, targets_scene

from dfi_omnistereo_ros import Camera, DepthEstimator, Lens, Rig, RigError
from dfi_omnistereo_ros.calibration.recording import pooled_alignment
from dfi_omnistereo_ros.geometry.alignment import Alignment
from dfi_omnistereo_ros.simulation.walk import Walk

LENSES = (Lens((259.5, 259.5), 256, 190, 90), Lens((779.5, 259.5), 256, 190, -90))


@pytest.mark.parametrize("seed", range(4))
def test_rotations_up_to_ten_degrees_are_recovered(seed):
    rng = np.random.default_rng(seed)
    bearing = rng.uniform(0, 6.3)
    tilt = (10, 10, 4, 0.5)[seed]
    truth = Alignment((tilt * np.cos(bearing), tilt * np.sin(bearing), rng.uniform(-180, 180)))
    walk = Walk(1280, misalignment_deg=truth.rotation_deg, noise=3, seed=seed)
    found = pooled_alignment(Rig(BASELINE), [(walk.view(8 * seed, top=True)[0], walk.view(8 * seed, top=False)[0])])
    assert found.degrees_from(truth) < 0.05


def test_an_aligned_rig_is_left_alone(targets):
    np.testing.assert_array_equal(
        DepthEstimator(Rig(BASELINE))(*targets[:2]).depth, DepthEstimator(ALIGNED)(*targets[:2]).depth
    )


def test_a_leaning_baseline_is_corrected_and_results_stay_in_the_bottom_cameras_pixels():
    lean = np.array([0.07, -0.05, 1]) / np.linalg.norm([0.07, -0.05, 1])
    top, bottom, truth = targets_pair(rpy_deg=(3, -2, 70), top_at=tuple(lean * BASELINE))
    estimator = DepthEstimator(Rig(BASELINE))
    frame = estimator(top, bottom)
    np.testing.assert_allclose(estimator.aligner.alignment.direction, lean, atol=0.006)
    assert range_error(frame, truth) < 0.02
    np.testing.assert_array_equal(frame.colour, bottom[80:400])


@pytest.mark.parametrize("which", ["top", "bottom"])
def test_upside_down_mounting(targets, which):
    top, bottom, truth = targets
    if which == "top":
        top = top[::-1, ::-1]
    else:
        bottom = bottom[::-1, ::-1]
        truth = truth[::-1, ::-1].copy()
    assert range_error(DepthEstimator(Rig(BASELINE, **{which: Camera(upside_down=True)}))(top, bottom), truth) < 0.02
    with pytest.raises(RigError, match="upside down"):
        DepthEstimator(Rig(BASELINE))(top, bottom)


def test_dual_fisheye_is_unwrapped_when_declared_and_refused_when_not(targets):
    pair = dual_fisheye((0, 0, BASELINE)), dual_fisheye((0, 0, 0))
    camera = Camera(lenses=LENSES)
    assert range_error(DepthEstimator(Rig(BASELINE, top=camera, bottom=camera))(*pair), targets[2]) < 0.025
    for bar in (0, 65):  # some cameras add black rows below the circles
        with pytest.raises(RigError, match="dual fisheye"):
            DepthEstimator(Rig(BASELINE))(*(np.pad(image, ((0, bar), (0, 0), (0, 0))) for image in pair))


@pytest.mark.parametrize("rig", [Rig(BASELINE), ALIGNED], ids=["uncalibrated", "calibrated"])
def test_faults_are_named_and_do_not_last(targets, rig):
    top, bottom, truth = targets
    estimator = DepthEstimator(replace(rig))
    rng = np.random.default_rng(0)
    faults = [
        ((bottom, top), "swapped"),
        ((bottom, bottom), "same image"),
        ((targets_pair(seed=1)[1], bottom), "same image"),
        ((rng.integers(0, 6, top.shape, dtype=np.uint8), bottom), "top camera is black"),
        ((top, np.full_like(top, 140)), "bottom camera's image is blank"),
        ((rng.integers(0, 256, top.shape, dtype=np.uint8), targets_pair(seed=2)[1]), "too little texture in common"),
    ]
    for pair, cause in faults * 2:
        with pytest.raises(RigError, match=cause):
            estimator(*pair)
    assert range_error(estimator(top, bottom), truth) < 0.02


def test_no_depth_until_there_is_texture(targets):
    estimator = DepthEstimator(Rig(BASELINE))
    rng = np.random.default_rng(0)
    with pytest.raises(RigError, match="too little texture"):
        estimator(*rng.normal(128, 2, (2, *targets[0].shape)).astype(np.uint8))
    assert range_error(estimator(*targets[:2]), targets[2]) < 0.02


def test_a_frozen_camera_is_named_and_a_still_scene_is_not(targets):
    estimator = DepthEstimator(Rig(BASELINE))
    for _ in range(6):
        estimator.inspect(*targets[:2])
    with pytest.raises(RigError, match="top camera is frozen"):
        for step in range(1, 3):
            estimator.inspect(targets[0], shoot(targets_scene(), position=(0.02 * step, 0, 0), seed=step)[0])
    estimator.inspect(*targets_pair(seed=1)[:2])
