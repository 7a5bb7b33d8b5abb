from importlib.util import find_spec

import numpy as np
import pytest
import torch

from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.simulation.scenes import indoors
from dfi_omnistereo_ros.simulation.scenes.builder import Area
from dfi_omnistereo_ros.simulation.scenes.materials import Material
from dfi_omnistereo_ros.simulation.scenes.sky import Sky
from dfi_omnistereo_ros.simulation.tracer.devices import Cpu, Cuda

GREY = Material((0.5, 0.5, 0.5))
GROUND = Area.around(0, 0, 100, 100)
DARK = Sky((0, 0, 0), (0, 0, 0), ambient=(0, 0, 0))
LEVEL = np.eye(3)
ABOVE = np.array([0, 0, 1.0])
ALONG = np.linspace(-2, 2, 129)


def rays_to_floor(position):
    """Rows run along x and columns along y, over 4 m of the floor."""
    x, y = np.meshgrid(ALONG, ALONG, indexing="ij")
    offsets = np.stack([x, y, 0 * x], axis=-1) - position
    return offsets / np.linalg.norm(offsets, axis=-1, keepdims=True)


def test_a_floor_under_an_even_sky_shows_its_albedo(builder, renderer_of):
    builder.slab(GROUND, -1, 0, Material((0.2, 0.4, 0.6)))
    colours = renderer_of(builder).colours(ABOVE, LEVEL, rays_to_floor(ABOVE))
    np.testing.assert_allclose(colours, np.broadcast_to((0.2, 0.4, 0.6), colours.shape), rtol=1e-3)


@pytest.mark.parametrize("bounces", [0, 1])
def test_a_lamp_s_light_falls_with_the_cosine_and_the_squared_distance(builder, renderer_of, bounces):
    builder.sky = DARK
    builder.slab(GROUND, -1, 0, GREY)
    builder.lamp((0, 0, 2), (8, 8, 8), radius=0.01)
    colours = renderer_of(builder).colours(ABOVE, LEVEL, rays_to_floor(ABOVE), bounces)
    np.testing.assert_allclose(colours[:, 64, 0], 0.5 * 8 * 2 / (4 + ALONG**2) ** 1.5, rtol=0.01)


def test_a_wide_lamp_casts_a_soft_shadow(builder, renderer_of):
    builder.sky = DARK
    builder.slab(GROUND, -1, 0, GREY)
    builder.lamp((0, 0, 4), (16, 16, 16), radius=1)
    lit = renderer_of(builder).colours(ABOVE, LEVEL, rays_to_floor(ABOVE))
    builder.slab(GROUND._replace(west=0), 2, 2.01, Material((0, 0, 0)))
    share = (renderer_of(builder).colours(ABOVE, LEVEL, rays_to_floor(ABOVE)) / lit)[:, 64, 0]
    np.testing.assert_allclose(share[[8, 48, 64, 80, 120]], [1, 0.75, 0.5, 0.25, 0], atol=0.05)


def test_a_reflection_moves_with_the_camera_as_a_thing_below_the_floor_would(builder, renderer_of):
    builder.sky = DARK
    builder.slab(GROUND, -1, 0, Material((0, 0, 0), specular=0.1, roughness=0.01))
    builder.add("ball", (2, 0, 1), (0.3, 0.3, 0.3), Material((0.9, 0.9, 0.9), glow=5))
    for height in (0.5, 1.5):
        position = np.array([-1, 0, height])
        brightness = renderer_of(builder).colours(position, LEVEL, rays_to_floor(position))[..., 0].sum(1)
        assert np.average(ALONG, weights=brightness) == pytest.approx(-1 + 3 * height / (height + 1), abs=0.04)


def test_what_is_left_of_the_noise_is_faint_and_differs_between_seeds(builder, renderer_of):
    builder.sky = DARK
    builder.add("box", (0, 0, 1.5), (5, 5, 3), GREY)
    builder.lamp((1, 0.5, 1.8), (2, 2, 2), radius=0.3)
    renderer = renderer_of(builder)
    first, second = (renderer.colours(ABOVE, LEVEL, rays_to_floor(ABOVE), seed=seed) for seed in (1, 2))
    assert 0 < np.std(first / second) < 0.01


def test_outlines_are_smoothed_while_distances_are_not(builder, renderer_of):
    builder.add("ball", (2, 0, 0), (2, 2, 2), Material((0, 0, 0)))
    colours, distances = renderer_of(builder).draft(np.zeros(3), LEVEL, Grid(64, 128).rays())
    assert ((colours[..., 0] > 0.2) & (colours[..., 0] < 0.8)).sum() > 30
    assert distances[np.isfinite(distances)].max() < 1.8
    assert (colours[np.isinf(distances)] > 0.2).all()


def test_threads_change_nothing(builder, renderer_of):
    indoors.home(builder)
    view = (np.array(builder.stations[0].position), LEVEL, Grid(80, 160).rays())
    np.testing.assert_array_equal(*(renderer_of(builder, Cpu(threads)).colours(*view) for threads in (1, 3)))


@pytest.mark.skipif(not (find_spec("numba_cuda") and torch.cuda.is_available()), reason="needs a GPU and numba-cuda")
@pytest.mark.parametrize("bounces", [0, 1])
def test_cuda_draws_what_the_cpu_draws(builder, renderer_of, bounces):
    indoors.warehouse(builder)
    view = (np.array(builder.stations[0].position), LEVEL, Grid(80, 160).rays())
    on_cpu, on_cuda = (renderer_of(builder, device).colours(*view, bounces) for device in (Cpu(), Cuda()))
    assert np.quantile(abs(on_cuda - on_cpu), 0.95) < 0.02 * on_cpu.mean()
