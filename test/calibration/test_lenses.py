from dataclasses import replace

import numpy as np
import pytest
from fisheyes import REAL_LENSES, as_dual_fisheye, lens_error_deg
from scenery import BASELINE, targets_pair

from dfi_omnistereo_ros import Camera, Rig, RigError
from dfi_omnistereo_ros.calibration.circles import find_lenses, is_dual_fisheye, rolled
from dfi_omnistereo_ros.calibration.lenses import calibrate_lenses
from dfi_omnistereo_ros.calibration.mounting import with_mounting


@pytest.mark.parametrize("bars", [(0, 0), (0, 64), (32, 32)])
@pytest.mark.parametrize("back_roll", [-90, 90])
def test_circles_are_found_and_join_up(targets, bars, back_roll):
    lenses = (REAL_LENSES[0], replace(REAL_LENSES[1], roll_deg=back_roll))
    image = np.pad(as_dual_fisheye(targets[1], lenses), (bars, (0, 0), (0, 0)))
    assert is_dual_fisheye(image)
    found = find_lenses([image]).lenses
    for lens, true in zip(found, lenses, strict=True):
        np.testing.assert_allclose(lens.centre, np.add(true.centre, (0, bars[0])), atol=1.5)
        assert lens.radius == pytest.approx(true.radius, abs=2)
    assert sum(lens.roll_deg for lens in found) % 360 == (90 + back_roll) % 360


def test_a_panorama_is_not_dual_fisheye(targets):
    night = targets[1].copy()
    night[:150] = night[-150:] = 0
    assert not is_dual_fisheye(targets[1])
    assert not is_dual_fisheye(night)


@pytest.mark.parametrize("turned", ["top", "bottom"])
def test_the_camera_that_is_upside_down_is_found(targets, turned):
    images = dict(zip(("top", "bottom"), targets, strict=False))
    images[turned] = images[turned][::-1, ::-1]
    assert with_mounting(Rig(BASELINE), [tuple(images.values())]) == Rig(BASELINE, **{turned: Camera(True)})


@pytest.mark.parametrize(("yaw", "bottom_roll", "aspect"), [(3, 0, 1), (90, 180, 0.99)])
def test_real_lenses_are_calibrated_from_one_pair(yaw, bottom_roll, aspect):
    squashed = tuple(replace(lens, aspect=aspect) for lens in REAL_LENSES)
    true = squashed, rolled(Camera(lenses=REAL_LENSES), bottom_roll).lenses
    pair = tuple(map(as_dual_fisheye, targets_pair(rpy_deg=(1, -2, yaw)), true))
    guess = with_mounting(Rig(BASELINE), [pair])
    rig = calibrate_lenses(guess, [pair])
    for before, after, lenses in zip((guess.top, guess.bottom), (rig.top, rig.bottom), true, strict=True):
        assert abs((after.lenses[0].roll_deg - lenses[0].roll_deg + 180) % 360 - 180) < 1
        assert lens_error_deg(before.lenses, lenses) > 0.8
        assert lens_error_deg(after.lenses, lenses) < 0.15


def test_blank_views_are_refused():
    image = as_dual_fisheye(np.full((100, 200, 3), 128, np.uint8))
    with pytest.raises(RigError, match="too little texture"):
        calibrate_lenses(with_mounting(Rig(BASELINE), [(image, image)]), [(image, image)])
