import math

import numpy as np
import pytest

from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.simulation.scenes.builder import Area, Place
from dfi_omnistereo_ros.simulation.scenes.layouts import SHARES
from dfi_omnistereo_ros.simulation.scenes.materials import Material
from dfi_omnistereo_ros.simulation.scenes.stations import VIEWS
from dfi_omnistereo_ros.simulation.scenes.terrain import change_level, lay_floor


@pytest.mark.parametrize("layout", SHARES, ids=lambda layout: layout.__name__)
def test_every_camera_has_room_and_light(builder, renderer_of, layout):
    layout(builder)
    renderer = renderer_of(builder)
    assert len(builder.stations) == VIEWS
    for station in builder.stations:
        colours, distances = renderer.draft(np.array(station.position), np.eye(3), Grid(16, 32).rays())
        assert np.isfinite(colours).all()
        assert colours.mean() > 0.005
        assert np.median(distances) > 0.3


@pytest.mark.parametrize("quarter_turns", range(4))
@pytest.mark.parametrize(
    ("run", "steps", "expected"),
    [
        (0, 0, [0, -0.6, -0.6, -0.6, 0]),  # a drop
        (2, 0, [0, -0.15, -0.45, -0.6, 0]),  # a ramp
        (2, 2, [0, -0.2, -0.4, -0.6, 0]),  # stairs
    ],
)
def test_the_floor_changes_level_as_asked(builder, renderer_of, quarter_turns, run, steps, expected):
    floor = Material((0.5, 0.5, 0.5))
    edge = Place(builder, (1, 2, 0), quarter_turns * math.pi / 2)
    change_level(edge, 3, 1, -0.6, run, steps, floor)
    lay_floor(builder, Area.around(0, 0, 10, 10), floor)
    renderer = renderer_of(builder)
    down = np.array([[[0, 0, -1]]])
    heights = [1 - renderer.distances(edge.at((x, 0.3, 1)), np.eye(3), down).item() for x in np.arange(5) - 0.5]
    np.testing.assert_allclose(heights, expected, atol=1e-4)
