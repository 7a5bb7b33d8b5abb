"""Adding to the depth what the scan knows, for those who read the cloud: plain uprights and thin bars."""

import math

import numpy as np

from ..mapping.level import BEAMS, Patches
from ..settings import Filters


def add_obstacles(depth: np.ndarray, obstacles: Patches, unfiltered_depth: np.ndarray, filters: Filters) -> None:
    """In place, and only where the depth is unknown though not masked."""
    height, width = depth.shape
    wanted = np.isnan(depth.take(obstacles.centres))
    wanted &= (obstacles.depths >= filters.min_range) & (obstacles.depths <= filters.max_range)
    if not wanted.any():
        return
    centres, heights, depths = (values[wanted] for values in obstacles)
    rows, columns = np.divmod(centres, width)
    beam_width = math.ceil(width / BEAMS)
    patch_rows = rows - heights // 2 + np.minimum(np.arange(heights.max())[:, None], heights - 1)
    patch_columns = columns - beam_width // 2 + np.arange(beam_width)[:, None]
    pixels = patch_rows.clip(0, height - 1)[:, None] * width + patch_columns % width  # rows × columns × N
    unknown = np.isnan(depth.take(pixels)) & np.isfinite(unfiltered_depth.take(pixels))
    depth.put(pixels[unknown], np.broadcast_to(depths, pixels.shape)[unknown])
