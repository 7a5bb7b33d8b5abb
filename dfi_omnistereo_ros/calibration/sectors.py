"""The epipolar error that is left, by direction. Where it is large, a stitch or a lens is wrong, and so is depth."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binned_statistic_2d

from ..geometry.sphere import Grid

SECTORS = Grid(6, 24, (-60.0, 60.0))  # 20° high and 15° wide
_MIN_MATCHES = 8
_PERCENTILE = 35
_MAX_ERROR_PX = 1.5  # a network matches along a column, and copes with about this much across it
_LEAST_LIMIT_DEG = 0.3


class SectorErrors(NamedTuple):
    error_deg: np.ndarray  # on SECTORS, in the bottom camera's own frame; NaN where there are too few matches
    limit_deg: float

    @property
    def faulty(self) -> np.ndarray:
        return self.error_deg > self.limit_deg

    def keep_on(self, grid: Grid) -> np.ndarray:
        """False at the pixels of `grid` that lie in a faulty sector."""
        rows, columns = (np.round(position).astype(int) for position in SECTORS.pixel(grid.rays()))
        return ~self.faulty[rows.clip(0, SECTORS.height - 1), columns % SECTORS.width]


def _shared_error(errors: np.ndarray) -> float:
    """The size that most of the errors reach. Wrong matches, as on a repeating pattern, seldom are so many."""
    return float(np.percentile(np.abs(errors), _PERCENTILE)) if len(errors) >= _MIN_MATCHES else np.nan


def sector_errors(rays: np.ndarray, errors: np.ndarray, width: int) -> SectorErrors:
    """From N × 3 rays in the bottom camera's own frame and their errors in radians, in panoramas of this width."""
    edges = [np.arange(count + 1) - 0.5 for count in (SECTORS.height, SECTORS.width)]
    found = binned_statistic_2d(*SECTORS.pixel(rays), np.degrees(errors), _shared_error, edges).statistic
    limit = max(_MAX_ERROR_PX * 360 / width, _LEAST_LIMIT_DEG)
    return SectorErrors(found, limit)
