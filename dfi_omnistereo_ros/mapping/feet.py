"""Vertical stereo cannot match a plain upright, but it can match the floor at its foot."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d, minimum_filter1d

from .columns import at_rows, first_row, last_row, runs
from .ground import Ground
from .obstacles import Obstacles
from .outlines import Outlines
from .points import Points

_UPRIGHT_ROWS = 6
_FOOT_RATIO = 1.3  # an upright that seems this much farther or nearer than the ground's end does not stand there
_TALL_ROWS = 48
_RIM_ROWS = 20
_LINE_ROWS = 18  # the least length of a pole's side
_WIDEST_LINE_BEAMS = 10
_BESIDE_BEAMS = 7
_POLE_BEAMS = 5  # that are unknown about such a line
_BLUR_ROWS = 2  # by which an outline reaches past its edge
_NEAR_PX = 32  # of disparity. Nearer, uprights are large enough to be plain, and an error of a few pixels is small
_SMEAR_SHARE = 0.5  # of a foot's reach, by which a network may continue the floor behind it
_SLATS_TOLERANCE = 0.06  # of the reach
_SHARP_CONFIDENCE = 0.7  # of an upright's base, above which the floor is not smeared over it


class Feet(NamedTuple):
    """Per beam, about the first upright on it."""

    rows: np.ndarray  # its lowest
    reach: np.ndarray  # as a rule, where the ground before it ends; Inf if there is no upright
    stands: np.ndarray  # whether it stands there, and is not somewhere behind or in the air
    shows: np.ndarray  # whether the image has an outline there, or it is near, or the network is confident
    ground_rows: np.ndarray  # of the last ground before it; −1 if there is none
    ground_end: np.ndarray  # the reach of that ground

    @classmethod
    def of(
        cls, points: Points, ground: Ground, obstacles: Obstacles, outlines: Outlines, min_confidence: float
    ) -> "Feet":
        rows = first_row(runs(obstacles.upright, _UPRIGHT_ROWS))
        found = rows < len(obstacles.upright)
        ground_rows, ground_end = ground.end_before(rows)
        own_reach = at_rows(obstacles.reach, rows)
        confidence = at_rows(points.confidence, rows)
        confident = confidence > points.needed(min_confidence)

        not_behind = own_reach < ground_end * _FOOT_RATIO
        stands = not_behind & (own_reach > ground_end / _FOOT_RATIO)
        # Elsewhere, as on a steep bank or in the air, its own lowest point serves if that is confident.
        measured = ~stands & confident
        # Failing both, what is tall is taken to stand, and so are slats, whose own reach means nothing.
        tall = at_rows(runs(obstacles.upright, _TALL_ROWS), rows)
        slats = at_rows(points.repeating, rows + _UPRIGHT_ROWS - 1)
        stands |= (not_behind & tall) | slats
        # Without any ground before it, it stands in the blind circle only if it rises from that circle's rim.
        stands &= (ground_rows >= 0) | (tall & (rows - first_row(points.in_view) < _RIM_ROWS))
        reach = np.where(measured, own_reach, ground_end)
        # A robot's deck can make that circle wide, so there the network's nearer guesses count too.
        footless = stands & (ground_rows < 0) & ~slats
        guesses = np.sort(obstacles.reach[:, footless], axis=0)[:_TALL_ROWS].max(0)
        limit = np.where(points.masked.any(0), ground_end, reach)  # the deck's disparity bleeds into the lowest row
        reach[footless] = np.minimum(limit[footless], guesses)

        # A network continues the floor some way up a plain upright. The last outline before it is the true foot.
        edge_rows = last_row(outlines.crossing, rows + _UPRIGHT_ROWS)
        edge = at_rows(points.reach, edge_rows - _BLUR_ROWS)
        smeared = stands & (confidence < _SHARP_CONFIDENCE) & (edge_rows >= 0) & (edge_rows < ground_rows)
        smeared &= points.disparity_px(edge) > _NEAR_PX
        smeared &= edge * (1 + _SMEAR_SHARE / points.noisiness**4) > ground_end  # noise wipes out a floor's outlines
        reach = np.where(smeared, np.minimum(edge, reach), reach)
        reach[~found] = np.inf

        # Where there is nothing to match, a network bends the floor up too. A true foot shows in the image.
        outlined = last_row(outlines.all, rows + _UPRIGHT_ROWS) >= ground_rows - 1
        shows = confident | outlined | (points.disparity_px(reach) > _NEAR_PX)
        return cls(rows, reach, found & (stands | measured), shows, ground_rows, ground_end)

    def poles_before(self, reach: np.ndarray, points: Points, outlines: Outlines) -> np.ndarray:
        """Per beam, whether a line in the image runs from the upright down to floor that is nearer than `reach`.

        That is a thin pole over which the network spread the floor, or else only a reflection.
        """
        # Above the ground's end a pole may blend with what is behind it, so the line need only get that far.
        lowest = last_row(~outlines.sides, self.ground_rows + _BLUR_ROWS) + 1
        is_line = (lowest < self.ground_rows) & at_rows(runs(outlines.sides, _LINE_ROWS), lowest)
        nearby = minimum_filter1d(reach, _BESIDE_BEAMS, mode="wrap")  # the side of a known obstacle is such a line too
        poles = is_line & (at_rows(points.reach, lowest) < nearby) & np.isfinite(self.reach)
        poles &= ~grey_opening(poles, _WIDEST_LINE_BEAMS + 1, mode="wrap")  # what is wider is a texture
        return maximum_filter1d(poles, _POLE_BEAMS, mode="wrap")

    def faces(self, points: Points, outlines: Outlines) -> np.ndarray:
        """Rows × beams: each upright as far up as the image is blank. It is one surface with its foot."""
        rows = np.arange(len(points.in_view), dtype=np.int16)[:, None]
        above_foot = rows >= self.rows.astype(np.int16)
        tops = first_row(above_foot & (outlines.crossing | ~points.in_view))
        return above_foot & (rows < (tops * (self.stands & self.shows)).astype(np.int16))

    def slats(self, points: Points) -> np.ndarray:
        """Rows × beams: the repeating points that lie where the ground ends: their match has the right period."""
        if not points.repeating.any():
            return points.repeating
        confirmed = np.abs(points.reach - self.ground_end) < _SLATS_TOLERANCE * self.ground_end
        return points.repeating & confirmed & (self.stands & (self.ground_rows >= 0))
