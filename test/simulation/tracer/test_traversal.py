import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.simulation.building import HELD_OUT
from dfi_omnistereo_ros.simulation.scenes.materials import Material
from dfi_omnistereo_ros.simulation.scenes.meshes import generated_meshes

GREY = Material((0.5, 0.5, 0.5))
ORIGIN = np.zeros(3)
LEVEL = np.eye(3)


def nearest_by_brute_force(corners, rays):
    """Solves corner + u · edge + v · edge = t · ray for every ray and triangle."""
    first = corners[:, 1] - corners[:, 0]
    second = corners[:, 2] - corners[:, 0]
    start = -corners[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        determinant = rays @ np.cross(second, first).T
        u = rays @ np.cross(second, start).T / determinant
        v = rays @ np.cross(start, first).T / determinant
        t = (second * np.cross(start, first)).sum(1) / determinant
        return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf).min(1)


@pytest.mark.parametrize("seed", range(3))
def test_the_hierarchies_find_what_testing_every_triangle_finds(builder, renderer_of, seed):
    rng = np.random.default_rng(seed)
    meshes = generated_meshes(np.random.default_rng(HELD_OUT))
    shapes = builder.palette.catalogue.shapes
    roots = [root for kind in dict(meshes) for root in shapes[kind]]
    corners = []
    for index in rng.integers(len(meshes), size=12):
        mesh = meshes[index][1]
        attitude = Rotation.from_quat(rng.normal(size=4)).as_matrix()
        centre = rng.normal(0, 1.5, 3)
        size = rng.uniform(0.3, 4, 3)
        builder.add(roots[index], centre, size, GREY, axes=attitude.T.ravel())
        corners.append(mesh.vertices[mesh.faces] * size @ attitude.T + centre)
    rays = Grid(12, 24).rays()
    expected = nearest_by_brute_force(np.concatenate(corners), rays.reshape(-1, 3).astype(float))
    assert np.isfinite(expected).mean() > 0.2
    np.testing.assert_allclose(renderer_of(builder).distances(ORIGIN, LEVEL, rays).ravel(), expected, rtol=1e-3)


def test_a_lone_box_is_seen_from_inside(builder, renderer_of):
    half = np.array([2, 3, 1.5])
    builder.add("box", ORIGIN, 2 * half, GREY)
    rays = Grid(16, 32).rays()
    np.testing.assert_allclose(renderer_of(builder).distances(ORIGIN, LEVEL, rays), (half / abs(rays)).min(-1), 1e-5)


def test_a_thin_pole_far_away_keeps_its_width_and_its_round_front(builder, renderer_of):
    builder.add("cylinder", (100, 0, 0), (0.02, 0.02, 2), GREY)
    sideways = np.array([-0.0105, -0.0095, 0, 0.006, 0.0105])
    rays = np.stack([np.ones(5), sideways / 100, np.zeros(5)], axis=-1)[None]
    distances = renderer_of(builder).distances(ORIGIN, LEVEL, rays)[0]
    np.testing.assert_allclose(distances, [np.inf, 99.9969, 99.99, 99.992, np.inf], atol=3e-4)


def test_many_things_in_one_spot_do_not_overflow_the_stack(builder, renderer_of):
    for _ in range(3000):
        builder.add("box", (3, 0, 0), (1, 1, 1), GREY)
    assert renderer_of(builder).distances(ORIGIN, LEVEL, np.array([[[1, 0, 0]]])) == pytest.approx(2.5)
