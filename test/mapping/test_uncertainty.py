"""What the scan makes of true depth that is spoilt in known ways. No network runs here."""

import numpy as np
import pytest
from scenery import shoot
from yards import (
    AHEAD,
    ANGLES,
    COLUMNS_AHEAD,
    GRID,
    HEIGHT,
    TO_WALLS,
    ahead,
    block,
    floor,
    frame_of,
    rows_of_floor,
    true_view,
    yard,
)

from dfi_omnistereo_ros.geometry.sphere import Grid


def test_an_upright_that_cannot_be_matched_ends_the_beam_at_its_foot_and_enters_the_cloud(empty):
    colour, depth = true_view(yard(floor(), block((2, 2.05), (-1, 1), (0, 1.5))))
    board = depth < empty[1] - 0.01
    # A network is right where the board meets the floor, and drifts off from there.
    drift = 1 + 0.4 * (depth * np.sin(GRID.elevations) + HEIGHT)
    frame = frame_of(colour, np.where(board, depth * drift, depth), confidence=np.where(board, 0.3, 1))
    np.testing.assert_allclose(ahead(frame.scan), 2, rtol=0.05)
    added = board & np.isfinite(frame.depth)
    assert (added.sum(0)[COLUMNS_AHEAD][10:-10] >= 5).all()  # its lowest 10 cm in the band
    np.testing.assert_allclose(frame.depth[added], depth[added], rtol=0.06)
    np.testing.assert_array_equal(np.isfinite(frame.cloud()["x"]), np.isfinite(frame.depth))
    np.testing.assert_array_equal(np.isfinite(frame.disparity), np.isfinite(frame.depth))


def test_a_plain_board_gets_the_range_of_its_foot_though_the_floor_is_smeared_up_it():
    grid = Grid(640, 1920, GRID.band_deg)
    rays = grid.rays()
    colour, depth = shoot(yard(floor(), block((1, 1.05), (-0.5, 0.5), (0, 1.2))), rays=rays)
    board = (np.abs(depth * rays[..., 0] - 1) < 0.001) & (np.abs(depth * rays[..., 1]) < 0.5)
    colour[board] = (200, 40, 40)
    on_floor = HEIGHT / np.maximum(-rays[..., 2], 1e-3)
    matched = np.where(board, np.minimum(on_floor, 1.25 * depth), depth)
    frame = frame_of(colour, matched, confidence=np.where(board, 0.4, 1), grid=grid)
    np.testing.assert_allclose(ahead(frame.scan), 1, rtol=0.05)
    assert np.mean(np.abs(frame.depth / depth - 1)[board] < 0.05) > 0.6
    assert np.mean(np.abs(frame.depth / depth - 1)[~board] > 0.05) < 0.001


def test_a_blank_wall_that_bulges_is_no_phantom(empty):
    colour, depth = (values.copy() for values in empty)
    colour[90:125, 280:440] = 128
    depth[95:120, COLUMNS_AHEAD] *= 0.75
    np.testing.assert_allclose(frame_of(colour, depth).scan, TO_WALLS, rtol=0.02)
    depth[95:120, COLUMNS_AHEAD] *= 0.5  # too far out to be that wall
    assert np.isnan(frame_of(colour, depth).scan[AHEAD]).all()


def test_a_floor_that_bends_up_where_the_image_shows_nothing_is_unknown(empty):
    _, depth = true_view(yard(floor(), block((2, 2.05), (-1, 1), (0, 1.5))))
    colour = empty[0].copy()
    colour[:, 280:440] = 128
    scan = frame_of(colour, depth, confidence=np.where(depth < empty[1] - 0.01, 0.3, 1)).scan
    assert np.isnan(scan[AHEAD]).all()


@pytest.mark.parametrize(("confidence", "end"), [(0.3, 2), (0.05, np.nan)])
def test_a_bar_marks_with_little_confidence_and_is_not_cleared_with_none(empty, confidence, end):
    colour, depth = true_view(yard(floor(), block((2, 2.03), (-1, 1), (0.4, 0.43))))
    on_bar = depth < empty[1] - 0.01
    colour[on_bar] = 0
    scan = frame_of(colour, depth, confidence=np.where(on_bar, confidence, 1)).scan
    np.testing.assert_allclose(ahead(scan), end, rtol=0.05)


@pytest.mark.parametrize(("noise_px", "confidence", "end"), [(0, 0.6, 2), (0.4, 0.6, np.nan), (0.4, 0.99, 2)])
def test_in_a_noisy_frame_it_takes_more_confidence_to_mark(empty, noise_px, confidence, end):
    colour, depth = true_view(yard(floor(), block((2, 2.3), (-1, 1), (0.5, 1.2))))
    on_block = depth < empty[1] - 0.01
    disparity_px = 0.2 * np.cos(GRID.elevations) / depth / np.radians(GRID.row_deg)
    error = np.random.default_rng(0).uniform(-2, 2, depth.shape) * noise_px / disparity_px
    depth = np.where(rows_of_floor(0, 2)[:, None], depth / (1 + error), depth)
    scan = frame_of(colour, depth, confidence=np.where(on_block, confidence, 1)).scan
    np.testing.assert_allclose(ahead(scan), end, rtol=0.05)


@pytest.mark.parametrize("camera_height", [0, HEIGHT])
@pytest.mark.parametrize("cause", ["mask", "no match"])
def test_a_stretch_that_cannot_be_seen_makes_the_beam_unknown(empty, cause, camera_height):
    colour, depth = empty
    hidden = np.zeros(depth.shape, bool)
    hidden[rows_of_floor(1.5, 2.5), COLUMNS_AHEAD] = True
    depth = np.where(hidden & (cause == "mask"), np.nan, depth)
    scan = frame_of(colour, depth, confidence=~hidden, camera_height=camera_height).scan
    assert np.isnan(scan[AHEAD]).all()
    assert np.isfinite(scan[np.abs(ANGLES) > 0.6]).all()


def test_a_mask_above_the_floor_makes_the_beam_unknown_and_the_robots_deck_does_not(empty):
    colour, depth = empty
    depth = depth.copy()
    depth[rows_of_floor(0, 1.1)] = np.nan
    depth[rows_of_floor(0, 1.4), :90] = np.nan  # a corner
    assert np.isfinite(frame_of(colour, depth).scan).all()
    depth[:118, COLUMNS_AHEAD] = np.nan
    frame = frame_of(colour, depth)
    assert np.isnan(frame.scan[AHEAD]).all()
    assert np.isnan(frame.depth[np.isnan(depth)]).all()


def test_without_a_floor_nothing_is_free(empty):
    confidence = GRID.elevations > np.radians(-5)
    for camera_height in (0, HEIGHT):
        assert np.isnan(frame_of(*empty, confidence=confidence, camera_height=camera_height).scan).all()


def test_what_is_too_near_stops_the_beam_within_the_scans_range(empty):
    too_near = np.zeros(empty[1].shape)
    too_near[:150, COLUMNS_AHEAD] = 1
    scan = frame_of(*empty, confidence=1 - too_near, too_near=too_near).scan
    assert ((scan[AHEAD] > 0.05) & (scan[AHEAD] < 0.2)).all()


def test_a_plain_wall_behind_the_robots_deck_is_not_too_near(empty):
    colour, depth = true_view(yard(floor(), block((0.9, 1), (-0.6, 0.6), (0, 2))))
    wall = depth < empty[1] - 0.01
    colour[wall] = 128
    depth[rows_of_floor(0, 1.1)] = np.nan
    scan = frame_of(colour, depth, confidence=np.where(wall, 0.3, 1), too_near=None).scan
    np.testing.assert_allclose(ahead(scan), 1, atol=0.15)


def test_a_thin_pole_that_only_the_image_shows_is_not_cleared(empty):
    colour, depth = true_view(yard(floor(), block((1.5, 1.53), (-0.015, 0.015), (0, 1.8))))
    pole = depth < empty[1] - 0.01
    colour[pole] = (255, 0, 0)
    scan = frame_of(colour, empty[1]).scan
    assert np.isnan(scan[np.abs(ANGLES) < 0.01]).all()
    assert np.isfinite(scan[np.abs(ANGLES) > 0.05]).all()
