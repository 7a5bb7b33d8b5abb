"""The epipolar error that is left, by direction. Where it is large, a stitch or a lens is wrong, and so is depth."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binned_statistic_2d

from ..geometry.sphere import Grid

SECTORS = Grid(6, 24, (-60.0, 60.0))  # 20° high and 15° wide
_MIN_MATCHES = 8
_PERCENTILE = 30
_MAX_ERROR_PX = 1.5  # a network matches along a column, and copes with about this much across it
_LEAST_LIMIT_DEG = 0.3


class SectorErrors(NamedTuple):
    error_deg: np.ndarray  # on SECTORS, in the bottom camera's own frame; NaN where there are too few matches
    limit_deg: float

    @property
    def faulty(self) -> np.ndarray:
        """A sector with too few matches counts as the nearest above or below it with enough: seams run upright."""
        rows = np.arange(SECTORS.height)
        distances = np.abs(rows[:, None] - rows)[..., None] + np.where(np.isnan(self.error_deg), np.inf, 0)
        return np.take_along_axis(self.error_deg, distances.argmin(1), 0) > self.limit_deg


def _shared_error(errors: np.ndarray) -> float:
    """The size that most of the errors reach, all to one side. Wrong matches scatter to both."""
    if len(errors) < _MIN_MATCHES:
        return np.nan
    return float(np.percentile(errors * np.sign(np.median(errors)), _PERCENTILE).clip(0))


def sector_errors(rays: np.ndarray, errors: np.ndarray, width: int) -> SectorErrors:
    """From N × 3 rays in the bottom camera's own frame and their errors in radians, in panoramas of this width."""
    edges = [np.arange(count + 1) - 0.5 for count in (SECTORS.height, SECTORS.width)]
    found = binned_statistic_2d(*SECTORS.pixel(rays), np.degrees(errors), _shared_error, edges).statistic
    limit = max(_MAX_ERROR_PX * 360 / width, _LEAST_LIMIT_DEG)
    return SectorErrors(found, limit)
