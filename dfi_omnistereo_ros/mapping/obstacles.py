"""What rises above the ground, and how far away it is."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import minimum_filter1d

from ..settings import ScanSettings
from .columns import nearest, only, runs
from .ground import Ground
from .points import Points

_LEAST_CONFIDENCE = 0.2  # of a point that has other evidence on its side
# A point counts with this many like it in its column, as on a pole, or in its row, as on a bar.
_SUPPORT_ROWS = 3
_SUPPORT_BEAMS = 5
_THIN_ROWS = 15  # what is thinner is all edge, and a network is never confident of it
_THIN_STANDOFF = 1.15  # ratio of the reach of what lies behind it to its own
_THIN_CONFIDENCE = 0.25
_BAR_OVERRUN_BEAMS = 6  # by which a bar may be longer at each end than a network finds it
_BULK_ROWS = 24
_BULK_BEAMS = 7
_SAME_SURFACE_RATIO = 1.1
_BASE_ROWS = 12


class Thin(NamedTuple):
    """Per beam, the reach of the nearest thin thing."""

    found: np.ndarray
    suspected: np.ndarray  # however little confidence it has, and on the beams beside it too


def _farthest_within(reach: np.ndarray, rows: int, beams: int) -> np.ndarray:
    return cv2.dilate(reach, np.ones((rows, beams), np.uint8))


class Obstacles:
    """The points in the scan's band of heights, however little confidence they have."""

    def __init__(self, points: Points, ground: Ground, settings: ScanSettings):
        self._points = points
        above_ground = points.height - points.height_noise
        above_ground[: len(ground.highest)] -= ground.highest
        below_limit = points.height + points.height_noise < settings.scan_max_height
        in_band = (above_ground > settings.scan_min_height) & below_limit
        self.reach = only(in_band, points.reach, np.inf)
        self.upright = in_band | (points.repeating & points.in_view)

    def confident(self, min_confidence: float) -> np.ndarray:
        """Rows × beams: the reach of the confident points that have support, and Inf elsewhere."""
        reach = only(self._points.confidence > min_confidence, self.reach, np.inf)
        return np.minimum(_farthest_within(reach, _SUPPORT_ROWS, 1), _farthest_within(reach, 1, _SUPPORT_BEAMS))

    def thin(self, outlined: np.ndarray) -> Thin:
        """Bars, cables and the edges of tables: a few rows that stand out from what is behind."""
        behind = cv2.morphologyEx(self._points.reach, cv2.MORPH_CLOSE, np.ones((_THIN_ROWS, 1), np.uint8))
        stands_out = (behind > _THIN_STANDOFF * self.reach) & ~self._points.repeating
        reach = only(stands_out, self.reach, np.inf)
        likely = only(self._points.confidence > self._points.needed(_THIN_CONFIDENCE), reach, np.inf)
        found = nearest(outlined, _farthest_within(likely, 1, _SUPPORT_BEAMS))
        suspected = nearest(outlined, _farthest_within(reach, 1, _SUPPORT_BEAMS))
        return Thin(found, minimum_filter1d(suspected, 2 * _BAR_OVERRUN_BEAMS + 1, mode="wrap"))

    def bulk_before(self, reach: np.ndarray) -> np.ndarray:
        """Per beam, whether something large seems to be nearer than `reach`."""
        return runs(self.reach < reach, _BULK_ROWS, _BULK_BEAMS).any(0)

    def surfaces_at(self, reach: np.ndarray, outlined: np.ndarray, foot_rows: np.ndarray) -> np.ndarray:
        """Rows × beams: the outlines that seem to lie at each beam's `reach`, and an upright's base there.

        `foot_rows` is negative where the reach is not that of a foot.
        """
        agrees = (self.reach < reach * _SAME_SURFACE_RATIO) & (self.reach > reach / _SAME_SURFACE_RATIO)
        rows = np.arange(len(agrees), dtype=np.int16)[:, None]
        base = (rows < np.where(foot_rows >= 0, foot_rows + _BASE_ROWS, 0).astype(np.int16)) & np.isfinite(reach)
        base &= self.upright
        surfaces = ((agrees & outlined) | base) & (self._points.confidence > _LEAST_CONFIDENCE)
        return surfaces | (base & self._points.repeating)
