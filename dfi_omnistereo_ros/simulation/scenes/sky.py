"""Clear, cloudy, overcast and dark skies, and the sun."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .materials import Palette
from .textures import log_uniform, pick

_SUN_DISTANCE = 2000.0


@dataclass(frozen=True)
class Sky:
    """Colours are linear light. The fields up to `turn` are in the order of the tracer's columns."""

    horizon: Any = (1.0, 1.0, 1.0)
    zenith: Any = (1.0, 1.0, 1.0)
    cloud_colour: Any = (1.0, 1.0, 1.0)
    ambient: Any = (0.4, 0.4, 0.4)  # stands in for the bounces that are not traced
    cloud_texture: int = 0
    cloud_cover: float = 0.0
    cloud_scale: float = 0.1
    panorama: int = -1  # a texture that replaces all of the above, tinted by `horizon`
    turn: float = 0.0
    sun_colour: Any = (0.0, 0.0, 0.0)
    sun_direction: Any = (0.0, 0.0, 1.0)
    sun_radius: float = 0.01  # radians

    def row(self) -> np.ndarray:
        colours = (*self.horizon, *self.zenith, *self.cloud_colour, *self.ambient)
        clouds = (self.cloud_texture, self.cloud_cover, self.cloud_scale)
        return np.array([*colours, *clouds, self.panorama, self.turn], np.float32)

    def sun_lamp(self) -> tuple[float, ...]:
        position = np.multiply(self.sun_direction, _SUN_DISTANCE)
        return (*position, *np.multiply(self.sun_colour, _SUN_DISTANCE**2), self.sun_radius * _SUN_DISTANCE, 0)


def random_sky(palette: Palette, brightness: float = 1.0, even_share: float = 0.2) -> Sky:
    """`even_share` of the skies have one colour all over."""
    rng = palette.rng
    blue = np.array([rng.uniform(0.25, 0.5), rng.uniform(0.5, 0.65), 1.0])
    white = brightness * rng.uniform(0.95, 1.05, 3)
    sunny = rng.random() < 0.65
    if rng.random() < even_share:
        sunny = rng.random() < 0.2
        colour = white * blue ** pick(rng, (rng.uniform(0, 0.3), rng.uniform(0.2, 0.7), rng.uniform(0.3, 1.2)))
        sky = Sky(colour, colour)
    elif "sky" in palette.catalogue.textures and rng.random() < 0.1:
        sky = Sky(2 * white, panorama=palette.texture("sky"))
    else:
        dusk = (1.3, 0.8, 0.5) if rng.random() < 0.1 else 1
        horizon = white * blue ** rng.uniform(0, 0.5) * dusk
        zenith = white * (blue ** rng.uniform(0.7, 1.6) * rng.uniform(0.5, 1) if sunny else rng.uniform(0.6, 1.5))
        sky = Sky(
            horizon,
            zenith,
            white * rng.uniform(0.8, 1.8),
            cloud_texture=palette.texture("clouds"),
            cloud_cover=pick(rng, (0, rng.uniform(0.01, 0.5), rng.uniform(0.01, 1))),
            cloud_scale=log_uniform(rng, 0.06, 0.4),
        )
    elevation = rng.uniform(0.2, 1.3)
    azimuth = rng.uniform(0, math.tau)
    return replace(
        sky,
        ambient=white * rng.uniform(0.15, 0.4),
        turn=rng.uniform(0, math.tau),
        sun_colour=sunny * white * log_uniform(rng, 1.2, 6) * np.array([1, 0.93, 0.8]) ** rng.uniform(0, 2),
        sun_direction=(*(math.cos(elevation) * wave(azimuth) for wave in (math.cos, math.sin)), math.sin(elevation)),
        sun_radius=log_uniform(rng, 0.004, 0.015),
    )
