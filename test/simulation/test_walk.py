import numpy as np
import pytest

from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.simulation.building import DROP_DEPTH, HAZARDS, RAMP_SLOPE, passer_by_at
from dfi_omnistereo_ros.simulation.route import LOOP_LENGTH, distance_to_pass, pose_at
from dfi_omnistereo_ros.simulation.walk import CAMERA_HEIGHT, LIDAR_POSITION, Walk


def points_seen(walk, distance, **moment):
    """In the building's frame."""
    depth = walk.view(distance, top=False, **moment)[1]
    position, attitude = pose_at(distance, moment.get("turn", 0))
    offsets = Grid(*depth.shape).rays() * depth[..., None]
    return attitude.apply(offsets.reshape(-1, 3)) + position + (0, 0, CAMERA_HEIGHT)


def heights_near(points, spot, radius):
    return points[np.linalg.norm(points[:, :2] - spot, axis=1) < radius, 2]


@pytest.mark.parametrize(
    ("name", "offset", "top"),
    [
        ("pole", (0, 0), 1.8),
        ("board", (0, 0), 1.5),
        ("railing", (0, 0), 0.91),
        ("drop", (0, 1), -DROP_DEPTH),
        ("ramp", (-1.2, 0), 1.2 * RAMP_SLOPE),
    ],
)
def test_each_hazard_is_in_sight_where_it_is_said_to_be(name, offset, top):
    points = points_seen(Walk(640), distance_to_pass(HAZARDS[name]), turn=0.5)
    heights = heights_near(points, np.add(HAZARDS[name], offset), 0.1)
    assert heights[heights < 2.9].max() == pytest.approx(top, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_the_loop_is_clear(seed):
    walk = Walk(seed=seed)
    for distance in np.arange(0, LOOP_LENGTH, 1.5):
        assert np.linalg.norm(walk.lidar(distance), axis=-1).min() > 0.5


def test_the_passer_by_moves_and_the_lidar_sees_that_too():
    walk = Walk(320, passer_by=True)
    position, attitude = pose_at(0)
    for seconds, other in ((0, 3), (3, 0)):
        lidar = attitude.apply(walk.lidar(0, seconds=seconds).reshape(-1, 3) + LIDAR_POSITION) + position
        for points in (points_seen(walk, 0, seconds=seconds), lidar):
            assert (abs(heights_near(points, passer_by_at(seconds), 0.3) - 1) < 0.5).sum() > 10
            assert not (abs(heights_near(points, passer_by_at(other), 0.3) - 1) < 0.5).any()
