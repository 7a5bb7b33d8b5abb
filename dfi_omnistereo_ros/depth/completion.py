"""Adding to the depth what the scan knows, for those who read the cloud: plain uprights and thin bars."""

import math

import numpy as np

from ..mapping.level import BEAMS, Patches
from ..settings import Filters

_ENOUGH_SAMPLES = 3
_SAME_SURFACE = 0.05  # of the range


def add_obstacles(depth: np.ndarray, obstacles: Patches, unfiltered_depth: np.ndarray, filters: Filters) -> None:
    """In place, where the depth is unknown, on the beams whose obstacle it lacks. The filters are mostly right."""
    height, width = depth.shape
    wanted = np.isnan(depth.take(obstacles.centres))
    wanted &= (np.bincount(obstacles.beams[~wanted], minlength=BEAMS) < _ENOUGH_SAMPLES)[obstacles.beams]
    wanted &= (obstacles.depths >= filters.min_range) & (obstacles.depths <= filters.max_range)
    if not wanted.any():
        return
    _, centres, heights, depths = (values[wanted] for values in obstacles)
    rows, columns = np.divmod(centres, width)
    beam_width = math.ceil(width / BEAMS)
    patch_rows = rows - heights // 2 + np.minimum(np.arange(heights.max())[:, None], heights - 1)
    patch_columns = columns - beam_width // 2 + np.arange(beam_width)[:, None]
    pixels = patch_rows.clip(0, height - 1)[:, None] * width + patch_columns % width  # rows × columns × N
    # A patch may overhang the obstacle's outline, or the mask's.
    alike = np.abs(unfiltered_depth.take(pixels) / unfiltered_depth.take(centres) - 1) < _SAME_SURFACE
    unknown = alike & np.isnan(depth.take(pixels))
    depth.put(pixels[unknown], np.broadcast_to(depths, pixels.shape)[unknown])
