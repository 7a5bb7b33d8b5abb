"""The scan's rules, on true depth. No network runs here."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from yards import (
    AHEAD,
    ANGLES,
    COLUMNS_AHEAD,
    GRID,
    HEIGHT,
    TO_WALLS,
    WALLS,
    ahead,
    block,
    floor,
    frame_of,
    rows_of_floor,
    true_view,
    yard,
)

from dfi_omnistereo_ros import Camera, Filters, Rig
from dfi_omnistereo_ros.evaluation.scans import ScanScores
from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.mapping.level import RANGE_MIN


def with_ramp(view, slope):
    """The floor rises from 1.2 m ahead."""
    colour, depth = view
    x, _, z = np.moveaxis(GRID.rays(), -1, 0)
    on_ramp = (HEIGHT + 1.2 * slope) / (slope * x - z)
    walls = true_view(yard())[1]
    return colour, np.where(depth * x > 1.2, np.where(on_ramp > 0, np.minimum(on_ramp, walls), walls), depth)


def test_an_empty_yard_ends_at_its_walls_or_is_free(empty):
    frame = frame_of(*empty)
    assert frame.scan.dtype == np.float32
    np.testing.assert_allclose(frame.scan, TO_WALLS, rtol=0.02)
    assert frame.floor.height == pytest.approx(HEIGHT, abs=0.01)
    assert np.isposinf(frame_of(*empty, scan_max_range=4).scan).all()
    assert np.isposinf(frame_of(*empty, filters=Filters(max_range=4)).scan).all()


@pytest.mark.parametrize(
    ("heights", "settings", "end"),
    [
        ((0, 0.18), {}, 2),
        ((0, 0.07), {}, WALLS),
        ((0, 0.18), {"scan_min_height": 0.25, "scan_max_drop": 0.25}, WALLS),
        ((0.4, 0.43), {}, 2),
        ((1.5, 1.6), {}, 2),
        ((1.9, 2.2), {}, WALLS),
        ((1.5, 1.6), {"scan_max_height": 1.2}, WALLS),
    ],
)
def test_only_what_is_in_the_band_of_heights_stops_a_beam(heights, settings, end):
    frame = frame_of(*true_view(yard(floor(), block((2, 2.3), (-1, 1), heights))), **settings)
    np.testing.assert_allclose(ahead(frame.scan), end, rtol=0.05)


@pytest.mark.parametrize(
    ("depth", "settings", "end"),
    [(0.17, {}, 1.5), (0.5, {}, 1.5), (2.5, {}, 1.5), (0.05, {}, WALLS), (0.17, {"scan_max_drop": 0.2}, WALLS)],
)
def test_a_drop_ends_the_beam_at_its_edge(depth, settings, end):
    frame = frame_of(*true_view(yard(floor(x=(-WALLS, 1.5)), floor(level=-depth))), **settings)
    np.testing.assert_allclose(ahead(frame.scan), end, rtol=0.05)


def test_a_trench_is_a_drop_though_the_floor_goes_on_behind_it():
    frame = frame_of(*true_view(yard(floor(x=(-WALLS, 1.2)), floor(x=(1.8, WALLS)))))
    np.testing.assert_allclose(ahead(frame.scan), 1.2, rtol=0.05)


def test_a_lamp_mirrored_in_the_floor_is_no_drop(empty):
    colour, depth = empty
    depth = depth.copy()
    depth[rows_of_floor(1.2, 1.8), COLUMNS_AHEAD] *= 4
    np.testing.assert_allclose(frame_of(colour, depth).scan, TO_WALLS, rtol=0.02)


@pytest.mark.parametrize("slope", [1 / 12, -1 / 12])
def test_a_ramp_is_ground_unless_it_is_too_steep_for_the_robot(empty, slope):
    view = with_ramp(empty, slope)
    np.testing.assert_allclose(ahead(frame_of(*view).scan), WALLS, rtol=0.05)
    assert (ahead(frame_of(*view, scan_max_slope_deg=0).scan) < 4).all()  # once a step is gained


def test_a_long_ramp_down_is_no_drop(empty):
    x, _, z = np.moveaxis(GRID.rays(), -1, 0)
    on_floor = HEIGHT / np.maximum(-z, 1e-3)
    on_ramp = (HEIGHT - 1.2 / 12) / np.maximum(-x / 12 - z, 1e-3)
    assert (frame_of(empty[0], np.where(on_floor * x > 1.2, on_ramp, on_floor)).scan[AHEAD] > 7).all()


def test_a_steep_bank_ends_the_beam(empty):
    for slope in (0.4, -0.4):
        assert (ahead(frame_of(*with_ramp(empty, slope)).scan) < 2).all()


@pytest.mark.parametrize("rpy_deg", [(0, 17, 0), (-20, 9, 0), (3, -1, 0), (180, 0, 0), (170, 10, 0)])
def test_a_leaning_rig_puts_each_wall_where_it_stands(rpy_deg):
    rig = Rig(0.2, bottom=Camera(upside_down=rpy_deg[0] > 90))
    frame = frame_of(*true_view(yard(floor()), rpy_deg), rig=rig)
    turn = Rotation.from_euler("xyz", rpy_deg, degrees=True)
    np.testing.assert_allclose(turn.apply(frame.floor.normal), (0, 0, 1), atol=0.01)
    ends = turn.apply(frame.scan[:, None] * np.c_[np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES])
    np.testing.assert_allclose(np.abs(ends[:, :2]).max(1), WALLS, rtol=0.03)


def test_on_a_landing_the_floor_under_the_robot_counts():
    frame = frame_of(*true_view(yard(floor((-0.7, 0.8), (-0.7, 0.7)), floor(level=-1))))
    assert frame.floor.height == pytest.approx(HEIGHT, abs=0.02)
    np.testing.assert_allclose(ahead(frame.scan), 0.8, rtol=0.05)
    assert (frame.scan < 1.1).all()


def test_a_table_beside_the_robot_is_not_the_floor():
    frame = frame_of(*true_view(yard(floor(), block((0.25, 2), (-1.5, 1.5), (0, 0.4)))))
    assert frame.floor.height == pytest.approx(HEIGHT, abs=0.02)
    assert (frame.scan[AHEAD] < 0.4).all()


@pytest.mark.parametrize("height", [0.25, 1.6])
def test_a_low_and_a_high_camera(height):
    scene = yard(floor(), block((2, 2.3), (-1, 1), (0, 0.2)))
    frame = frame_of(*true_view(scene, position=(0, 0, height - HEIGHT)))
    np.testing.assert_allclose(ahead(frame.scan), 2, rtol=0.05)
    np.testing.assert_allclose(frame.scan[np.abs(ANGLES) > 0.6], TO_WALLS[np.abs(ANGLES) > 0.6], rtol=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("band", [(-60, 60), (-42, 54), (-60, -30), (-8, 15), (20, 60), (46, 60)])
@pytest.mark.parametrize("width", [128, 1000])
def test_any_band_and_any_nonsense_give_a_valid_scan(band, width):
    rng = np.random.default_rng(width)
    grid = Grid(max(8, width * (band[1] - band[0]) // 360), width, band)
    shape = (grid.height, width)
    colour = rng.integers(0, 256, (*shape, 3), np.uint8)
    on_floor = np.broadcast_to(HEIGHT / np.sin(-grid.elevations).clip(0.01), shape)
    for depth in (on_floor, on_floor * rng.uniform(-0.1, 1.5, shape), np.full(shape, np.nan), np.zeros(shape)):
        for camera_height in (0, HEIGHT):
            frame = frame_of(colour, depth, rng.uniform(0.2, 1, shape), grid=grid, camera_height=camera_height)
            assert frame.scan.shape == (720,) and frame.depth.shape == shape
            assert not (frame.scan < RANGE_MIN).any()
            assert np.isfinite(depth).any() or np.isnan(frame.scan).all()


def test_evaluation_counts_seen_cleared_and_phantom_beams(empty):
    def shares(seen, truth):
        scores = ScanScores()
        scores.add(frame_of(*seen), truth[1])
        return scores.shares()

    box = true_view(yard(floor(), block((2, 2.3), (-1, 1), (0, 0.5))))
    drop = true_view(yard(floor(x=(-WALLS, 1.5)), floor(level=-0.5)))
    assert shares(box, box) == shares(drop, drop) == {"seen": 1, "cleared": 0, "phantom": 0, "unknown": 0}
    assert shares(empty, box)["cleared"] == shares(empty, drop)["cleared"] == 1
    assert shares(box, empty)["phantom"] == pytest.approx(np.arctan(0.5) / np.pi, abs=0.01)
    ramp = with_ramp(empty, 1 / 12)
    assert shares(ramp, ramp)["cleared"] is None  # nothing blocks
