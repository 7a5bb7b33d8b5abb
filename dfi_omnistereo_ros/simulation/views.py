"""Training pairs: strips of stacked panoramas, and perspective pairs that are turned to match along their columns."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ..geometry.sphere import direction, disparity_from_range
from .film import Film
from .scenes.builder import Station
from .scenes.textures import log_uniform, pick
from .tracer.renderer import Renderer

_PROBE_STEP = 16  # pixels
_ATTEMPTS = 4
_MAX_ELEVATION = math.radians(84)
_REFERENCE_ROWS = 640  # a view of another height covers the same angle


class Pair(NamedTuple):
    top: np.ndarray  # H × W × 3 uint8
    bottom: np.ndarray
    disparity: np.ndarray  # H × W pixels, for the bottom image; 0 is the sky
    elevation: np.ndarray  # H radians; NaN for a perspective pair


@dataclass(frozen=True)
class _Projection:
    rays: np.ndarray  # H × W × 3
    pixels_per_radian: float
    elevation: np.ndarray | None  # H × 1

    def disparity(self, distance: np.ndarray, baseline: float) -> np.ndarray:
        if self.elevation is None:
            return self.pixels_per_radian * baseline / (distance * self.rays[..., 0])
        return self.pixels_per_radian * disparity_from_range(distance, self.elevation, baseline)


def _offsets(count: int, pixels_per_radian: float) -> np.ndarray:
    return (((count - 1) / 2 - np.arange(count)) / pixels_per_radian).astype(np.float32)


def _strip(rng: Generator, height: int, width: int) -> _Projection:
    columns = pick(
        rng, (1920, 1920, 1920, 1920, rng.uniform(1400, 1920), rng.uniform(1400, 2400), rng.uniform(2400, 3840))
    )
    density = columns / math.tau * height / _REFERENCE_ROWS
    slack = _MAX_ELEVATION - height / density / 2
    elevation = _offsets(height, density)[:, None] + np.float32(np.clip(rng.normal(-0.03, 0.12), -slack, slack))
    column_share = pick(rng, (1, 0.6, 0.6, rng.uniform(0.5, 1)))  # as weights with `max_columns` are fed
    return _Projection(direction(elevation, _offsets(width, density * column_share)), density, elevation)


def _perspective(rng: Generator, height: int, width: int) -> _Projection:
    focal = log_uniform(rng, 0.7, 2) * height
    y, z = np.meshgrid(_offsets(width, focal), _offsets(height, focal))
    rays = np.stack([np.ones_like(y), y, z], axis=-1)
    return _Projection(rays / np.sqrt(1 + y * y + z * z)[..., None], focal, None)


def _attitude(rng: Generator, station: Station, attempt: int) -> np.ndarray:
    yaw = station.yaw + attempt * rng.uniform(0.5, 1.5)
    pitch, roll = rng.normal(0, 0.025, 2) if rng.random() < 0.88 else rng.uniform(-0.3, 0.3, 2)
    roll += station.perspective * pick(rng, (-1, 1)) * math.pi / 2
    return Rotation.from_euler("ZYX", (yaw, station.pitch + pitch, roll)).as_matrix()


def render_pair(renderer: Renderer, rng: Generator, station: Station, size: tuple[int, int], bounces: int) -> Pair:
    projection = (_perspective if station.perspective else _strip)(rng, *size)
    rays = projection.rays
    position = np.array(station.position)
    for attempt in range(_ATTEMPTS):  # look elsewhere if one near surface fills the view
        attitude = _attitude(rng, station, attempt)
        probe = np.minimum(renderer.distances(position, attitude, rays[::_PROBE_STEP, ::_PROBE_STEP]), 200)
        near, far = np.quantile(probe, (0.04, 0.9))
        if far > (1.5 * near + 0.8 if station.perspective else 1.7):
            break
    if station.perspective:
        baseline = rng.uniform(25, 125) * size[0] / _REFERENCE_ROWS * near / projection.pixels_per_radian
    else:
        baseline = pick(rng, (rng.uniform(0.18, 0.22), log_uniform(rng, 0.1, 0.4)))
    headroom = renderer.distances(position, attitude, np.array([[[0, 0, 1]]]))[0, 0]
    baseline = float(min(baseline, 0.7 * headroom))
    # Each view has its own noise, which is therefore no cue for matching.
    top_seed, bottom_seed = rng.integers(1 << 30, size=2).tolist()
    top = renderer.colours(position + baseline * attitude[:, 2], attitude, rays, bounces=bounces, seed=top_seed)
    bottom = renderer.colours(position, attitude, rays, bounces=bounces, seed=bottom_seed)
    disparity = projection.disparity(renderer.distances(position, attitude, rays), baseline)
    film = Film.random(rng, bottom)
    elevation = np.full(size[0], np.nan) if projection.elevation is None else projection.elevation[:, 0]
    return Pair(film.develop(top, rng), film.develop(bottom, rng), disparity.astype("f4"), elevation.astype("f4"))
