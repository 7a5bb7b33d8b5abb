"""Pixels, directions, disparity and range on an equirectangular image.

The frame is REP 103's (x forward, y left, z up) at the bottom camera, with the top camera on +z. The middle column
looks along +x and columns run to the right. Angles are radians unless a name says otherwise.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

FULL_SPHERE = (-90.0, 90.0)


@dataclass(frozen=True)
class Grid:
    """The pixels of a panorama that covers all azimuths and the elevations `band_deg` (low, high)."""

    height: int
    width: int
    band_deg: tuple[float, float] = FULL_SPHERE

    @property
    def row_deg(self) -> float:
        return (self.band_deg[1] - self.band_deg[0]) / self.height

    def elevation(self, row: Any) -> np.ndarray:
        return np.radians(self.band_deg[1] - self.row_deg * (np.asarray(row) + 0.5))

    def azimuth(self, column: Any) -> np.ndarray:
        return np.pi - 2 * np.pi * (np.asarray(column) + 0.5) / self.width

    @property
    def elevations(self) -> np.ndarray:
        """H × 1."""
        return self.elevation(np.arange(self.height))[:, None].astype(np.float32)

    def rays(self) -> np.ndarray:
        """H × W × 3 unit vectors."""
        return direction(self.elevations, self.azimuth(np.arange(self.width)).astype(np.float32))

    def pixel(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """… × 3 directions → fractional (row, column)."""
        elevation, azimuth = angles(rays)
        row = (self.band_deg[1] - np.degrees(elevation)) / self.row_deg - 0.5
        return row, (np.pi - azimuth) * (self.width / (2 * np.pi)) - 0.5

    def nearest(self, values: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """Of H × W values, those of the pixels nearest to … × 3 directions."""
        rows, columns = (np.round(position).astype(int) for position in self.pixel(rays))
        return values[rows.clip(0, self.height - 1), columns % self.width]


def direction(elevation: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
    flat = np.cos(elevation)
    return np.stack(np.broadcast_arrays(flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)), axis=-1)


def angles(rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """… × 3 → (elevation, azimuth)."""
    x, y, z = np.moveaxis(rays, -1, 0)
    return np.arctan2(z, np.sqrt(x * x + y * y)), np.arctan2(y, x)


def _offset_along_ray(elevation: Any, legacy: bool, xp: Any) -> Any:
    """In baselines. Helvipad's first labels, which the published weights learned, have its sign wrong."""
    return -xp.sin(elevation) if legacy else xp.sin(elevation)


def range_from_disparity[Array: Any](
    disparity: Array, elevation: Any, baseline: float, legacy: bool = False, xp: Any = np
) -> Array:
    """Radial metres from the bottom camera. `xp` is the arrays' library: NumPy or torch."""
    return baseline * (xp.cos(elevation) / xp.tan(disparity) + _offset_along_ray(elevation, legacy, xp))


def disparity_from_range[Array: Any](
    distance: Array, elevation: Any, baseline: float, legacy: bool = False, xp: Any = np
) -> Array:
    """How much lower the top camera sees a point."""
    return xp.arctan2(xp.cos(elevation), distance / baseline - _offset_along_ray(elevation, legacy, xp))
