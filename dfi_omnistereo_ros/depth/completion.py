"""Adding to the depth what the scan knows, for those who read the cloud: plain uprights and thin bars."""

import math

import numpy as np

from ..geometry.sphere import Grid
from ..mapping.level import BEAMS, ROW_DEG
from ..mapping.scan import Scan
from ..settings import Filters


def add_obstacles(depth: np.ndarray, scan: Scan, unfiltered_depth: np.ndarray, grid: Grid, filters: Filters) -> None:
    """In place, and only where the depth is unknown though not masked."""
    flat = depth.ravel()
    wanted = np.isnan(flat.take(scan.pixels)) & (scan.depths >= filters.min_range) & (scan.depths <= filters.max_range)
    rows, columns = np.divmod(scan.pixels[wanted], grid.width)
    # The scan looks at one pixel in a block, and speaks for the whole block.
    block_rows = _around(rows, ROW_DEG / grid.row_deg).clip(0, grid.height - 1)
    block_columns = _around(columns, grid.width / BEAMS) % grid.width
    pixels = block_rows[:, None] * grid.width + block_columns
    unknown = np.isnan(flat.take(pixels)) & np.isfinite(unfiltered_depth.take(pixels))
    flat[pixels[unknown]] = np.broadcast_to(scan.depths[wanted], pixels.shape)[unknown]


def _around(indices: np.ndarray, span: float) -> np.ndarray:
    """N → span × N."""
    count = math.ceil(span - 1e-6)
    return indices + np.arange(count)[:, None] - count // 2
