"""The panorama as a level camera would see it, with one column to a beam."""

from functools import lru_cache

import cv2
import numpy as np

from ..geometry.sphere import Grid, direction

BEAMS = 720
ANGLE_INCREMENT = 2 * np.pi / BEAMS
ANGLE_MIN = -np.pi + ANGLE_INCREMENT / 2
ROW_DEG = 0.375
_HIGHEST_DEG = 45.0
_LOWEST_DEG = -70.0
_UNMATCHED_DEG = 3.0  # the lowest rows of a band have their match below the top image
_TILT_STEP = 0.04  # radians. What is left of the tilt moves an upright by less than a beam where it matters


class LevelView:
    """Rows run upwards, so down a column of an array the ground runs outwards. A column is an upright half plane."""

    def __init__(self, grid: Grid, vertical: tuple[float, float, float]):
        self._grid = grid
        self._vertical = np.array(vertical, np.float32) / np.float32(np.linalg.norm(vertical))
        beams = direction(np.zeros(1), ANGLE_MIN + ANGLE_INCREMENT * np.arange(BEAMS)).astype(np.float32)
        outwards = beams - np.outer(beams @ self._vertical, self._vertical)
        self.foreshortening = np.linalg.norm(outwards, axis=1)  # level metres per metre along each beam
        self.outwards = outwards / self.foreshortening[:, None]

        up = int(np.sign(vertical[2]))
        low, high = sorted(up * np.array(grid.band_deg))
        tilt = np.degrees(np.arccos(min(abs(self._vertical[2]), 1)))
        lowest = max(low + _UNMATCHED_DEG - tilt, _LOWEST_DEG)
        highest = max(min(high + tilt, _HIGHEST_DEG), lowest + 10)
        self.elevations = np.radians(np.arange(lowest, highest, ROW_DEG, dtype=np.float32))[:, None]
        rays = self.outwards * np.cos(self.elevations)[..., None] + self._vertical * np.sin(self.elevations)[..., None]
        rows, columns = grid.pixel(rays)
        rows[up * rays[..., 2] < np.sin(np.radians(low + _UNMATCHED_DEG - 0.01))] = -1
        self._pixels = np.dstack([np.rint(columns) % grid.width, np.rint(rows)]).astype(np.int16)
        self.in_band = (self._pixels[..., 1] >= 0) & (self._pixels[..., 1] < grid.height)

    def sample(self, values: np.ndarray, outside: float) -> np.ndarray:
        """The camera's pixels → this view's."""
        return cv2.remap(values, self._pixels, None, cv2.INTER_NEAREST, borderValue=outside)


_cached_view = lru_cache(16)(LevelView)


def level_view(grid: Grid, normal: np.ndarray) -> LevelView:
    """For a floor with about this normal. Rounded, so that a rig that sways finds its views ready."""
    x, y = (np.round(normal[:2] / abs(normal[2]) / _TILT_STEP) * _TILT_STEP).tolist()
    return _cached_view(grid, (x, y, float(np.sign(normal[2]))))
