"""Training samples: windows of stacked panoramas, at any resolution, baseline and attitude."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ..geometry.sphere import direction, disparity_from_range
from . import layouts
from .camera import develop, photograph
from .scene import Builder, Scene
from .textures import Atlas, log_uniform

VIEWS_PER_SCENE = 4
_LAYOUTS = (layouts.room, layouts.room, layouts.room, layouts.street, layouts.street, layouts.jumble, layouts.jumble)
# scikit-image ships these; all are CC0 or in the public domain.
_PHOTOS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")


@lru_cache(1)
def _atlas(seed: int) -> Atlas:
    from skimage import color, data

    photos = [getattr(data, name)() for name in _PHOTOS]
    return Atlas(seed, 80, [photo if photo.ndim == 3 else color.gray2rgb(photo) for photo in photos])


def render_scene(seed: int, atlas_seed: int, size: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """VIEWS_PER_SCENE stacked samples: top and bottom (V × H × W × 3 uint8) and disparity (V × H × W pixels)."""
    rng = np.random.default_rng([seed, atlas_seed])
    layout = _LAYOUTS[rng.integers(len(_LAYOUTS))]
    scene = layout(Builder(rng, _atlas(atlas_seed), plainness=rng.uniform(0.1, 0.65), gloss=rng.uniform(0, 0.25)))
    views = [_view(scene, rng, size, outdoors=layout is layouts.street) for _ in range(VIEWS_PER_SCENE)]
    top, bottom, disparity = (np.stack(part) for part in zip(*views, strict=True))
    return top, bottom, disparity


def _view(scene: Scene, rng: Generator, size: Sequence[int], outdoors: bool) -> tuple[np.ndarray, ...]:
    height, width = size
    sideways = rng.random() < (0.5 if outdoors else 0.25)  # a horizontal baseline: floors must not be assumed below
    columns = log_uniform(rng, 1500, 5000) if sideways else log_uniform(rng, max(480, height * 2), 2800)
    pitch = 2 * np.pi / columns
    slack = max(0.0, np.radians(20 if sideways else 68) - height * pitch / 2)
    elevation = (rng.uniform(-slack, slack) + (height / 2 - np.arange(height)[:, None]) * pitch).astype(np.float32)
    azimuth = ((width / 2 - np.arange(width)) * pitch).astype(np.float32)
    rays = direction(elevation, azimuth)
    for _ in range(5):  # look elsewhere if the view is blocked
        yaw = rng.normal(rng.integers(2) * np.pi, 0.5) if outdoors and sideways else rng.uniform(0, 2 * np.pi)
        lean = rng.normal(0, 0.12 if sideways else 0.04, 2) + (
            0.05 * sideways,
            np.pi / 2 * sideways * rng.choice([-1, 1]),
        )
        attitude = Rotation.from_euler("ZYX", (yaw, *lean)).as_matrix().astype(np.float32)
        origin = np.r_[rng.uniform(-0.25, 0.25, 2), rng.uniform(0.3, 1.8)]
        probe = scene.trace(origin, rays[::16, ::16].reshape(-1, 3) @ attitude.T, pitch)[1]
        near = float(np.quantile(np.minimum(probe, 60), 0.08))
        if near > 0.5 and np.quantile(np.minimum(probe, 60), 0.9) > 1.3 * near:
            break
    # The nearer things get this disparity. A few exceed the search range, which teaches the confidence to say so.
    wanted = rng.uniform(110, 220) if rng.random() < 0.04 else rng.uniform(15, 120) * min(1, columns / 1800) ** 1.1
    headroom = float(scene.trace(origin, attitude[None, :, 2], pitch)[1][0])
    baseline = min(wanted * pitch * near, 0.7 * headroom, 1.2)
    bottom, distance = photograph(scene, origin, rays @ attitude.T)
    slip = _leftover_misalignment(rng, height, width) * np.float32(pitch)
    top, _ = photograph(scene, origin + attitude[:, 2] * baseline, direction(elevation, azimuth + slip) @ attitude.T)
    # The sky is labelled as beyond the search: trained towards 0, networks take blank walls for it.
    disparity = np.where(np.isinf(distance), np.inf, disparity_from_range(distance, elevation, baseline) / pitch)
    return *_developed(rng, top, bottom), disparity.astype(np.float32)


def _leftover_misalignment(rng: Generator, height: int, width: int) -> np.ndarray:
    """Sideways shift in pixels: a smooth part from rotation, and at times a step from a stitch seam."""
    y, x = np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width)
    terms = rng.normal(0, rng.choice([0.0, 0.15, 0.3, 0.7]), 3)
    seam = (x > rng.uniform(-1, 1)) * rng.normal(0, 1) * (rng.random() < 0.1)
    return (terms[0] + 0.5 * terms[1] * y + 0.5 * terms[2] * x + seam).astype(np.float32)


def _developed(rng: Generator, *views: np.ndarray) -> list[np.ndarray]:
    gain = np.float32(np.clip(rng.normal(0.46, 0.1), 0.15, 1) / (views[0].mean() + 0.02))
    blur, noise = log_uniform(rng, 0.2, 1.0), log_uniform(rng, 0.1, 4)
    jpeg = int(rng.integers(45, 96)) * (rng.random() < 0.4)
    return [develop(view * gain, rng, blur * rng.uniform(0.75, 1.3), noise, jpeg) for view in views]
