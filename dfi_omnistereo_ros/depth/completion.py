"""Adding to the depth what the scan knows, for those who read the cloud: plain uprights and thin bars."""

import math

import numpy as np

from ..mapping.level import BEAMS, Patches
from ..settings import Filters

_ENOUGH_SAMPLES = 3
_SAME_SURFACE = 0.05  # of the range


def add_patches(depth: np.ndarray, patches: Patches, unfiltered_depth: np.ndarray, filters: Filters) -> None:
    """In place, where the depth is unknown. The filters are mostly right about the rest."""
    height, width = depth.shape
    wanted = np.isnan(depth.take(patches.centres))
    wanted &= (patches.depths >= filters.min_range) & (patches.depths <= filters.max_range)
    _, centres, heights, depths = patches.subset(wanted)
    rows, columns = np.divmod(centres.astype(np.int32), width)
    beam_width = math.ceil(width / BEAMS)
    patch_columns = (columns - beam_width // 2 + np.arange(beam_width, dtype=np.int32)[:, None]) % width  # columns × N
    central_depths = unfiltered_depth.take(centres)
    for offset in range(heights.max(initial=0)):
        chosen = np.flatnonzero(heights > offset)
        patch_rows = (rows[chosen] - heights[chosen] // 2 + offset).clip(0, height - 1)
        pixels = patch_rows * width + patch_columns.take(chosen, axis=1)
        # A patch may overhang the obstacle's outline, or the mask's.
        alike = np.abs(unfiltered_depth.take(pixels) - central_depths[chosen]) < _SAME_SURFACE * central_depths[chosen]
        unknown = alike & np.isnan(depth.take(pixels))
        depth.put(pixels[unknown], np.broadcast_to(depths[chosen], pixels.shape)[unknown])


def missing_from(depth: np.ndarray, obstacles: Patches) -> Patches:
    """Those on the beams whose obstacle the depth lacks."""
    known = ~np.isnan(depth.take(obstacles.centres))
    missing = (np.bincount(obstacles.beams[known], minlength=BEAMS) < _ENOUGH_SAMPLES)[obstacles.beams]
    return obstacles.subset(missing)
