import numpy as np
import pytest
from yards import WALLS, floor, frame_of, true_view, yard

from dfi_omnistereo_ros import Camera, Rig

SKY = np.s_[:70]
BEAM = np.s_[30:36]  # right across the sky


@pytest.fixture(scope="module")
def roofless():
    """A noisy sky that grows paler downwards, in which the matcher gave the walls' depth."""
    colour, depth = true_view(yard(floor()))
    sky = (110, 140, 200) + np.linspace(0, 3, 70)[:, None, None] + np.random.default_rng(0).normal(0, 0.5, (70, 720, 3))
    beam = colour[BEAM].copy()
    colour[SKY] = sky
    colour[BEAM] = beam
    depth[SKY] = WALLS
    return colour, depth


@pytest.mark.parametrize("up", [1, -1])
def test_the_sky_has_no_depth_though_the_matcher_is_confident_near_the_skyline(roofless, up):
    colour, depth = (values[::up] for values in roofless)
    confidence = np.ones(depth.shape)
    confidence[::up][:20] = 0.3
    frame = frame_of(colour, depth, confidence, rig=Rig(0.2, bottom=Camera(upside_down=up < 0)))
    known = np.isfinite(frame.depth)[::up]
    assert not known[:29].any() and not known[38:69].any()
    assert known[76:].mean() > 0.99
    assert not frame.confidence[::up][40:68].any()


def test_a_blank_ceiling_that_the_matcher_follows_keeps_its_depth(roofless):
    assert np.isfinite(frame_of(*roofless, confidence=0.9).depth).mean() > 0.99


def test_a_blank_wall_under_a_roof_is_no_sky():
    colour, depth = true_view(yard(floor()))
    colour[60:110] = 200
    assert np.isfinite(frame_of(colour, depth, confidence=0.6).depth).mean() > 0.99
