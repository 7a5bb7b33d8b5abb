import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros import Camera, Rig
from dfi_omnistereo_ros.geometry.alignment import Alignment, Matches
from dfi_omnistereo_ros.geometry.rectification import Rectifier, turned_upright

SHAPE = (480, 960)


def random_rectifier(seed, columns=960):
    rng = np.random.default_rng(seed)
    rotation = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (10, 10, 180), degrees=True)
    pose = Alignment.from_rotation(rotation, (*rng.uniform(-0.15, 0.15, 2), 1))
    rig = Rig(0.2, top=Camera(upside_down=seed % 2 == 1), bottom=Camera(upside_down=seed % 4 > 1))
    return Rectifier(rig, SHAPE, 960, (-60, 60), pose, max_columns=columns), rng


@pytest.mark.parametrize("width", [960, 576])
@pytest.mark.parametrize("seed", range(8))
def test_both_views_of_a_point_share_a_column_and_their_rows_give_its_range(seed, width):
    rectifier, rng = random_rectifier(seed, width)
    pixels = rng.integers((2, 0), (width - 2, 290), (500, 2))
    ranges = rng.uniform(0.8, 20, 500)
    rays = rectifier.rays(pixels)
    from_top = rays * ranges[:, None] - 0.2 * np.array(rectifier.alignment.direction)
    columns, rows = rectifier.positions(from_top).T
    np.testing.assert_allclose(columns, pixels[:, 0], atol=1e-3)
    range_map = np.ones((320, width), np.float32)
    range_map[pixels[:, 1], pixels[:, 0]] = ranges
    unique = range_map[pixels[:, 1], pixels[:, 0]] == ranges.astype(np.float32)
    disparity = np.degrees(rectifier.disparity(range_map))[pixels[:, 1], pixels[:, 0]] / rectifier.grid.row_deg
    np.testing.assert_allclose(disparity[unique], (rows - pixels[:, 1])[unique], rtol=0.004)
    top_rays = from_top / np.linalg.norm(from_top, axis=1, keepdims=True) @ rectifier.alignment.matrix
    np.testing.assert_allclose(rectifier.alignment.inverse_ranges(Matches(top_rays, rays)), 0.2 / ranges, rtol=1e-3)


@pytest.mark.parametrize("width", [960, 576])
@pytest.mark.parametrize("seed", range(8))
def test_interpolated_warps_look_where_the_exact_rays_do_across_the_seam_too(seed, width):
    rectifier, _ = random_rectifier(seed, width)
    rig = rectifier.rig
    exact = rectifier.rays(np.indices((width, 320)).T)
    source = rectifier.source.rays()

    def looks_along(warp):
        return np.dstack([warp(np.ascontiguousarray(source[..., axis])) for axis in range(3)])

    pixel = 2 * np.pi / 960
    top = turned_upright(looks_along(rectifier.top), rig.top) @ rectifier.alignment.matrix.T
    assert np.abs(top - exact).max() < 0.2 * pixel
    assert np.abs(turned_upright(looks_along(rectifier.bottom), rig.bottom) - exact).max() < 0.2 * pixel
    back = np.dstack([rectifier.back(np.ascontiguousarray(exact[..., axis], np.float32), True) for axis in range(3)])
    assert np.abs(turned_upright(back, rig.bottom) - rectifier.output.rays()).max() < 0.7 * pixel * 960 / width
