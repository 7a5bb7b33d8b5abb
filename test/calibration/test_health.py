import cv2
import numpy as np
import pytest
from scenery import ALIGNED, targets_pair

from dfi_omnistereo_ros import DepthEstimator, RigError
from dfi_omnistereo_ros.calibration.health import CameraWatch
from dfi_omnistereo_ros.geometry.rectification import Pyramid


def check(top, bottom, mask=None):
    return CameraWatch(ALIGNED, mask).check((Pyramid(top), Pyramid(bottom)))


def darker(image, gain, noise):
    return (gain * image + np.random.default_rng(image[0, 0]).normal(0, noise, image.shape)).clip(0).astype(np.uint8)


def test_differences_between_sound_cameras_are_no_fault(targets):
    top, bottom, _ = targets
    assert check(top, bottom) == []
    assert check(darker(top, 0.3, 1), bottom) == []
    assert check(darker(top, 0.12, 2), darker(bottom, 0.12, 2)) == []
    assert check(np.roll(top[::-1, ::-1], 333, axis=1).copy(), bottom) == []
    assert check(cv2.GaussianBlur(top, (0, 0), 0.8), bottom) == []


def test_a_fogged_or_capped_camera_is_refused_by_name(targets):
    top, bottom, _ = targets
    with pytest.raises(RigError, match="bottom camera is fogged"):
        check(top, cv2.GaussianBlur(bottom, (0, 0), 3))
    noise_at_full_gain = np.random.default_rng(0).normal(15, 8, top.shape).clip(0).astype(np.uint8)
    with pytest.raises(RigError, match="top camera is black: it is capped"):
        check(noise_at_full_gain, bottom)


@pytest.mark.parametrize("part", [np.s_[300:], np.s_[:, 200:600]])
def test_a_half_hidden_camera_is_named_unless_the_mask_explains_it(targets, part):
    top, bottom, _ = targets
    bottom = bottom.copy()
    bottom[part] = 90
    (warning,) = check(top, bottom)
    assert "bottom camera is partly hidden" in warning
    mask = np.ones(bottom.shape[:2], bool)
    mask[part] = False
    assert check(top, bottom, mask) == []


def test_two_frozen_cameras_give_a_warning_until_they_recover(targets):
    estimator = DepthEstimator(ALIGNED)
    for count in range(12):
        estimator.inspect(*targets[:2])
        assert bool(estimator.warnings) == (count >= 10)
    assert "both cameras seem frozen" in estimator.warnings[0]
    estimator.inspect(*targets_pair(seed=1)[:2])
    assert estimator.warnings == []
