import numpy as np
import pytest
import torch

from dfi_omnistereo_ros.geometry.rectification import working_grid
from dfi_omnistereo_ros.geometry.sphere import Grid, angles, disparity_from_range, range_from_disparity


def test_where_pixels_point():
    rays = Grid(181, 362).rays()
    np.testing.assert_allclose(rays[90, 180:182].mean(0), (1, 0, 0), atol=1e-3)
    np.testing.assert_allclose(rays[90, 90], (0, 1, 0), atol=1e-3)
    assert rays[0, 0, 2] > 0.999 and rays[-1, 0, 2] < -0.999


@pytest.mark.parametrize("seed", range(10))
def test_pixels_and_rays_are_inverse(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(int(rng.integers(8, 90)), int(rng.integers(8, 200)), (rng.uniform(-89, -5), rng.uniform(5, 89)))
    np.testing.assert_allclose(grid.pixel(grid.rays()), np.indices((grid.height, grid.width)), atol=2e-3)


def test_disparity_is_what_a_raised_camera_sees():
    rng = np.random.default_rng(0)
    points, baseline = rng.normal(0, 4, (2000, 3)), 0.23
    elevation, distance = angles(points)[0], np.linalg.norm(points, axis=1)
    seen = elevation - angles(points - (0, 0, baseline))[0]
    np.testing.assert_allclose(disparity_from_range(distance, elevation, baseline), seen, atol=1e-12)
    np.testing.assert_allclose(range_from_disparity(seen, elevation, baseline), distance)
    np.testing.assert_allclose(
        range_from_disparity(torch.tensor(seen), torch.tensor(elevation), baseline, xp=torch), distance
    )


def test_worked_example_and_the_legacy_formula():
    elevation = np.radians(30)
    disparity = disparity_from_range(5.0, elevation, 0.191)
    assert np.degrees(disparity) == pytest.approx(1.932, abs=1e-3)
    assert range_from_disparity(disparity, elevation, 0.191, legacy=True) == pytest.approx(5 - 0.191)


def test_a_full_sphere_is_cut_to_helvipads_band():
    assert working_grid(Grid(2880, 5760), 1920, (-42, 54)) == Grid(512, 1920, (-42, 54))
