"""From photographs of hazards to the scan, with the default model and settings."""

import numpy as np
import pytest
from scenery import ALIGNED, BASELINE, mottled, plain, shoot
from yards import AHEAD, ANGLES, GRID, HEIGHT, ahead, block, floor, frame_of, true_view, yard

from dfi_omnistereo_ros import DepthEstimator
from dfi_omnistereo_ros.depth.repetition import repeating_pixels
from dfi_omnistereo_ros.evaluation.scans import ScanScores
from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.simulation.building import HAZARDS
from dfi_omnistereo_ros.simulation.route import distance_to_pass, pose_at
from dfi_omnistereo_ros.simulation.walk import CAMERA_HEIGHT, Walk

PAINT = plain((0.2, 0.25, 0.85))
WIDTH = 960


def photographs(scene):
    top, _ = shoot(scene, WIDTH, (0, 0, BASELINE))
    return top, *shoot(scene, WIDTH)


@pytest.fixture(scope="module")
def drive():
    """Per hazard of `simulate`'s building: the frame in which the robot passes it, its truth, and where it lies."""
    walk = Walk()
    passes = {}
    for name, place in HAZARDS.items():
        distance = distance_to_pass(place)
        position, attitude = pose_at(distance)
        bottom, truth = walk.view(distance, top=False)
        frame = DepthEstimator(ALIGNED)(walk.view(distance, top=True)[0], bottom)
        passes[name] = frame, truth[160:800], attitude.inv().apply(np.r_[place, 0] - position)[:2]
    return passes


def beams_at(place, width):
    """Those that cross a hazard of this width, and its distance."""
    distance = np.hypot(*place)
    off_axis = np.angle(np.exp(1j * (ANGLES - np.arctan2(place[1], place[0]))))
    return np.abs(off_axis) < np.arctan(width / 2 / distance), distance


@pytest.mark.parametrize(("name", "width"), [("pole", 0.03), ("board", 0.6), ("railing", 0.8), ("drop", 0.8)])
def test_driving_past_a_hazard(drive, name, width):
    frame, _, place = drive[name]
    beams, distance = beams_at(place, width)
    assert np.mean(np.abs(frame.scan[beams] - distance) < 0.15 * distance + 0.1) >= 0.85
    if name != "drop":
        standing = frame.points[frame.points[..., 2] > 0.12 - CAMERA_HEIGHT]
        assert (np.linalg.norm(standing[:, :2] - place, axis=1) < 0.2).sum() >= 20


def test_driving_past_a_ramp(drive):
    frame, _, place = drive["ramp"]
    beams, distance = beams_at(place, 0.3)
    assert (frame.scan[beams] > distance + 1.5).all()


def test_a_drive_clears_few_obstacles_and_invents_few(drive):
    scores = ScanScores()
    for frame, truth, _ in drive.values():
        scores.add(frame, truth)
    shares = scores.shares()
    assert shares["cleared"] < 0.04
    assert shares["phantom"] < 0.02
    assert shares["unknown"] < 0.12


def test_no_beam_passes_through_a_thin_pole_of_the_colour_of_what_is_behind_it():
    cardboard = (0.7, 0.5, 0.3)
    places = np.array([(1.8, -1.1), (1.5, -0.6), (2.1, -0.3), (1.2, 0.1), (1.9, 0.6), (1.6, 0.9), (2.0, 1.5)])
    poles = [block((x - 0.015, x + 0.015), (y - 0.015, y + 0.015), (0, 1.8), plain(cardboard)) for x, y in places]
    scene = yard(floor(), block((3, 4), (-3, 3), (0, 1.5), mottled(cardboard)), *poles)
    scan = DepthEstimator(ALIGNED)(shoot(scene, 1920, (0, 0, BASELINE))[0], shoot(scene, 1920)[0]).scan
    for place in places:
        beams, distance = beams_at(place, 0.03)
        near = scan[beams] < 1.15 * distance + 0.1
        assert near.any() or np.isnan(scan[beams]).all()


def test_a_person_beside_the_robot_stops_the_beam():
    top, bottom, _ = photographs(yard(floor(), block((0.15, 0.3), (-0.12, 0.12), (0, 1.8), PAINT)))
    assert np.mean(DepthEstimator(ALIGNED)(top, bottom).scan[AHEAD] < 0.4) > 0.9


@pytest.mark.parametrize(("period", "reach"), [(0.04, 1.2), (0.09, 1.5), (0.05, 0.5)])
def test_blinds_are_right_or_unknown_and_stop_the_beam(period, reach):
    *pair, _ = photographs(yard(floor()))
    x, y, z = np.moveaxis(Grid(WIDTH // 2, WIDTH).rays(), -1, 0)
    truth = reach / np.maximum(x, 1e-3)
    for image, lift in zip(pair, (BASELINE, 0), strict=True):
        height = truth * z + lift + HEIGHT
        covered = (np.abs(y) < 0.6 * x) & (height > 0) & (height < 2)
        image[covered] = 140 + 60 * np.sin(2 * np.pi * height[covered, None] / period)
    frame = DepthEstimator(ALIGNED)(*pair)
    assert np.mean((np.abs(frame.depth / truth[80:400] - 1) > 0.2)[covered[80:400]]) < 0.05
    assert np.mean(np.abs(ahead(frame.scan) - reach) < 0.25) > 0.9


@pytest.mark.parametrize(("matched_at", "share_given"), [(1.0, 1), (0.8, 0), (1.25, 0)])
def test_slats_get_a_depth_only_where_their_foot_confirms_it(matched_at, share_given):
    colour, truth = true_view(yard(floor(), block((1.5, 1.6), (-1, 1), (0, 2))))
    x, y, z = np.moveaxis(GRID.rays() * truth[..., None], -1, 0)
    slats = (np.abs(x - 1.5) < 0.01) & (np.abs(y) < 1) & (z > 0.05 - HEIGHT)
    colour[slats] = 140 + 60 * np.sin(2 * np.pi * z[slats, None] / 0.12)
    depth = frame_of(colour, np.where(slats, matched_at * truth, truth)).depth
    middle = slats & (np.abs(y) < 0.5) & (np.abs(z) < 0.4)
    assert np.isfinite(depth[middle]).mean() == pytest.approx(share_given, abs=0.1)
    assert not (np.abs(depth / truth - 1)[middle] > 0.1).any()


def test_an_ordinary_room_does_not_repeat(targets):
    assert repeating_pixels(targets[1], Grid(480, 960)) is None
