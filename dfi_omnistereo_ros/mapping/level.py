"""The panorama as a level camera would see it, with one column to a beam."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.sphere import Grid, direction

BEAMS = 720
ANGLE_INCREMENT = 2 * np.pi / BEAMS
ANGLE_MIN = -np.pi + ANGLE_INCREMENT / 2
RANGE_MIN = 0.05  # metres. Consumers drop a shorter range, so none is given
_ROW_DEG = 0.375  # near the horizon
_FINE_DEG = 20.0
_HIGHEST_DEG = 45.0
_LOWEST_DEG = -60.0  # disparity vanishes towards the pole
_TILT_STEP = 0.04  # radians. What is left of the tilt moves an upright by less than a beam where it matters


class Patches(NamedTuple):
    """N samples of a level view, each of which speaks for a patch of the camera's pixels, one beam wide."""

    beams: np.ndarray
    centres: np.ndarray  # flat indices
    heights: np.ndarray  # rows
    depths: np.ndarray  # radial metres

    def subset(self, chosen: np.ndarray) -> "Patches":
        return Patches._make(values[chosen] for values in self)


def _row_step(elevation: np.ndarray) -> np.ndarray:
    """Radians. What is in the band of heights and far from the horizon is near, and so large: it needs fewer rows."""
    return np.radians(_ROW_DEG) * np.maximum(1, np.abs(np.sin(elevation)) / np.sin(np.radians(_FINE_DEG)))


def _elevations() -> np.ndarray:
    upper = [np.radians(_ROW_DEG) / 4]  # on a pixel's centre at 1920 columns
    while upper[-1] < np.pi / 2:
        upper.append(upper[-1] + _row_step(upper[-1]))
    return np.r_[np.radians(_ROW_DEG) / 2 - np.flip(upper[1:]), upper].astype(np.float32)


_ELEVATIONS = _elevations()


class LevelView:
    """A column is an upright half plane. Its rows go from low to high, and so follow the ground outwards."""

    def __init__(self, grid: Grid, vertical: tuple[float, float, float]):
        self.pixel_angle = float(np.radians(grid.row_deg))
        self._vertical = np.array(vertical, np.float32) / np.float32(np.linalg.norm(vertical))
        beams = direction(np.zeros(1), ANGLE_MIN + ANGLE_INCREMENT * np.arange(BEAMS)).astype(np.float32)
        outwards = beams - np.outer(beams @ self._vertical, self._vertical)
        self.foreshortening = np.linalg.norm(outwards, axis=1)  # level metres per metre along each beam
        self.outwards = outwards / self.foreshortening[:, None]

        up = int(np.sign(vertical[2]))
        low, high = sorted(up * np.array(grid.band_deg))
        tilt = np.degrees(np.arccos(min(abs(self._vertical[2]), 1)))
        lowest = max(low - tilt, _LOWEST_DEG)
        highest = max(min(high + tilt, _HIGHEST_DEG), lowest + 10)
        self.elevations = _ELEVATIONS[(np.radians(lowest) < _ELEVATIONS) & (np.radians(highest) > _ELEVATIONS), None]
        rays = self.outwards * np.cos(self.elevations)[..., None] + self._vertical * np.sin(self.elevations)[..., None]
        rows, columns = grid.pixel(rays)
        rows = np.rint(rows).astype(np.intp)
        self.in_band = (rows >= 0) & (rows < grid.height)
        self._pixels = rows.clip(0, grid.height - 1) * grid.width + np.rint(columns).astype(np.intp) % grid.width
        self._places = np.dstack(np.divmod(self._pixels, grid.width)[::-1]).astype(np.int16)  # x, y
        self.lowest_rows = self.in_band.argmax(0)
        self._out_of_band = np.flatnonzero(~self.in_band)

    def rows_below(self, elevation_deg: float) -> int:
        """At least one."""
        return max(1, int(np.searchsorted(self.elevations[:, 0], np.radians(elevation_deg))))

    def sample(self, values: np.ndarray, outside: float) -> np.ndarray:
        """The camera's pixels → this view's."""
        sampled = values.ravel().take(self._pixels, mode="wrap")  # the mode that checks least
        sampled.ravel()[self._out_of_band] = outside
        return sampled

    def sample_colours(self, image: np.ndarray) -> Sequence[np.ndarray]:
        """The same for each plane of an image, several times faster. Outside its band, the band's edge repeats."""
        return cv2.split(cv2.remap(image, self._places, None, cv2.INTER_NEAREST))

    def to_camera(self, mask: np.ndarray, reach: np.ndarray) -> Patches:
        """The camera's pixels at `mask`, with their ranges on an upright at each beam's `reach`."""
        chosen = np.flatnonzero(mask)
        rows, beams = np.divmod(chosen.astype(np.int32), BEAMS)
        elevations = self.elevations[:, 0]
        heights = np.ceil(_row_step(elevations) / self.pixel_angle - 0.01).astype(int)
        return Patches(beams, self._pixels.take(chosen), heights[rows], reach[beams] / np.cos(elevations)[rows])


_cached_view = lru_cache(16)(LevelView)


def level_view(grid: Grid, normal: np.ndarray) -> LevelView:
    """For a floor with about this normal. Rounded, so that a rig that sways finds its views ready."""
    x, y = (np.round(normal[:2] / abs(normal[2]) / _TILT_STEP) * _TILT_STEP).tolist()
    return _cached_view(grid, (x, y, float(np.sign(normal[2]))))
