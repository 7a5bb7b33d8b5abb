"""What rises above the ground, and how far away it is."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import minimum_filter1d

from ..settings import ScanSettings
from .columns import at_rows, first_row, last_row, nearest, only, runs
from .ground import Ground
from .points import Points

_LEAST_CONFIDENCE = 0.2  # of a point that has other evidence on its side
# A point counts with this many like it in its column, as on a pole, or in its row, as on a bar.
_SUPPORT_ROWS = 3
_SUPPORT_BEAMS = 5
_THIN_ROWS = 15  # what is thinner is all edge, and a network is never confident of it
_THIN_STANDOFF = 1.15  # ratio of the reach of what lies behind it to its own
_THIN_CONFIDENCE = 0.25
_SUSPECT_BEAMS = 7  # the support that one needs without any confidence
_BAR_OVERRUN_BEAMS = 6  # by which a bar may be longer at each end than a network finds it
_UPRIGHT_ROWS = 6
_FOOT_RATIO = 1.3  # an upright that seems this much farther or nearer than the ground's end does not stand there
_TALL_ROWS = 48
_RIM_ROWS = 20
_BULK_ROWS = 24
_BULK_BEAMS = 7
_SAME_SURFACE_RATIO = 1.1
_BASE_ROWS = 12


class Feet(NamedTuple):
    """Per beam, about the first upright on it."""

    rows: np.ndarray  # its lowest
    reach: np.ndarray  # as a rule, where the ground before it ends; Inf if there is no upright
    stands: np.ndarray  # whether it stands there, and is not somewhere behind or in the air
    shows: np.ndarray  # whether the image has an outline there, or the network is confident


class Thin(NamedTuple):
    """Per beam, the reach of the nearest thin thing."""

    found: np.ndarray
    suspected: np.ndarray  # however little confidence it has, and on the beams beside it too


def _farthest_within(reach: np.ndarray, rows: int, beams: int) -> np.ndarray:
    return cv2.dilate(reach, np.ones((rows, beams), np.uint8))


class Obstacles:
    """The points in the scan's band of heights, however little confidence they have."""

    def __init__(self, points: Points, ground: Ground, repeating: np.ndarray | None, settings: ScanSettings):
        self._points = points
        self._ground = ground
        self._repeating = repeating
        above_ground = points.height - points.height_noise
        above_ground[: len(ground.highest)] -= ground.highest
        below_limit = points.height + points.height_noise < settings.scan_max_height
        in_band = (above_ground > settings.scan_min_height) & below_limit
        self.reach = only(in_band, points.reach, np.inf)
        self._upright = in_band if repeating is None else in_band | (repeating & points.in_view)

    def confident(self, min_confidence: float) -> np.ndarray:
        """Rows × beams: the reach of the confident points that have support, and Inf elsewhere."""
        reach = only(self._points.confidence > min_confidence, self.reach, np.inf)
        return np.minimum(_farthest_within(reach, _SUPPORT_ROWS, 1), _farthest_within(reach, 1, _SUPPORT_BEAMS))

    def thin(self, outlined: np.ndarray) -> Thin:
        """Bars, cables and the edges of tables: a few rows that stand out from what is behind."""
        behind = cv2.morphologyEx(self._points.reach, cv2.MORPH_CLOSE, np.ones((_THIN_ROWS, 1), np.uint8))
        stands_out = behind > _THIN_STANDOFF * self.reach
        if self._repeating is not None:
            stands_out &= ~self._repeating
        reach = only(stands_out, self.reach, np.inf)
        likely = only(self._points.confidence > self._points.needed(_THIN_CONFIDENCE), reach, np.inf)
        found = nearest(outlined, _farthest_within(likely, 1, _SUPPORT_BEAMS))
        suspected = nearest(outlined, _farthest_within(reach, 1, _SUSPECT_BEAMS))
        return Thin(found, minimum_filter1d(suspected, 2 * _BAR_OVERRUN_BEAMS + 1, mode="wrap"))

    def feet(self, outlined: np.ndarray, min_confidence: float) -> Feet:
        """Vertical stereo cannot match a plain upright, but it can match the floor at its foot."""
        rows = first_row(runs(self._upright, _UPRIGHT_ROWS))
        found = rows < len(self._upright)
        ground_rows, ground_end = self._ground.end_before(rows)
        own_reach = at_rows(self.reach, rows)
        not_behind = own_reach < ground_end * _FOOT_RATIO
        stands = not_behind & (own_reach > ground_end / _FOOT_RATIO)
        # Elsewhere, as on a steep bank or in the air, its own lowest point serves if that is confident.
        confident = at_rows(self._points.confidence, rows) > self._points.needed(min_confidence)
        measured = ~stands & confident
        # Failing both, what is tall is taken to stand, and so are slats, whose own reach means nothing.
        tall = at_rows(runs(self._upright, _TALL_ROWS), rows)
        stands |= not_behind & tall
        # Without any ground before it, it stands in the blind circle only if it rises from that circle's rim.
        from_rim = tall & (rows - first_row(self._points.in_view) < _RIM_ROWS)
        if self._repeating is not None:
            stands |= at_rows(self._repeating, rows + _UPRIGHT_ROWS - 1)
        stands &= (ground_rows >= 0) | from_rim
        reach = np.where(measured, own_reach, ground_end)
        reach[~found] = np.inf
        # Where there is nothing to match, a network bends the floor up too. A true foot shows in the image.
        shows = confident | (last_row(outlined, rows + _UPRIGHT_ROWS) >= ground_rows - 1)
        return Feet(rows, reach, found & (stands | measured), shows)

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
        base &= self._upright
        surfaces = ((agrees & outlined) | base) & (self._points.confidence > _LEAST_CONFIDENCE)
        return surfaces if self._repeating is None else surfaces | (base & self._repeating)
