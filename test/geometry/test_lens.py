import numpy as np
import pytest

from dfi_omnistereo_ros import InputError, Lens
from dfi_omnistereo_ros.geometry.lens import BACK, FRONT, project, side_of, unproject
from dfi_omnistereo_ros.geometry.sphere import Grid, direction


def test_where_directions_fall():
    lens = Lens((100, 100), 90, fov_deg=180)
    np.testing.assert_allclose(lens.project(np.eye(3), FRONT), [(100, 100), (10, 100), (100, 10)], atol=1e-6)
    np.testing.assert_allclose(lens.project(np.eye(3)[1], BACK), (190, 100), atol=1e-6)
    np.testing.assert_allclose(Lens((100, 100), 90, 180, 90).project(np.eye(3)[2], FRONT), (190, 100), atol=1e-6)
    tilted = Lens((100, 100), 90, pitch_deg=3, yaw_deg=5)
    np.testing.assert_allclose(tilted.project(direction(*np.radians([-3, 5])), FRONT), (100, 100), atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_projecting_and_unprojecting_are_inverse(seed):
    rng = np.random.default_rng(seed)
    lenses = tuple(
        Lens(
            tuple(rng.uniform(300, 900, 2)),
            rng.uniform(200, 400),
            rng.uniform(190, 210),
            rng.uniform(-180, 180),
            *rng.uniform(-3, 3, 2),
            distortion=tuple(rng.uniform(-0.05, 0.05, 2)),
            aspect=rng.uniform(0.95, 1.05),
        )
        for _ in range(2)
    )
    rays = Grid(20, 40).rays().reshape(-1, 3).astype(float)
    np.testing.assert_allclose(unproject(lenses, project(lenses, rays), side_of(rays)), rays, atol=1e-5)


def test_a_distortion_that_folds_the_image_is_refused():
    with pytest.raises(InputError, match="folds"):
        Lens((100, 100), 90, distortion=(-2, 0))
