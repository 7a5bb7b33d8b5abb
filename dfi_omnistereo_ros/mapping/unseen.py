"""The beams along which the cameras cannot see: hidden, unmatched, or blocked by something too near."""

import numpy as np

from ..settings import ScanSettings
from .columns import runs
from .floor import Floor
from .ground import Ground
from .level import BEAMS, LevelView
from .points import Evidence, Points

_GAP_ROWS = 12  # a shorter stretch is bridged
_END_RATIO = 1.15  # the last of the ground before an obstacle is as uncertain as the obstacle's range
_END_MARGIN = 0.1  # metres
_ENOUGH_GROUND = 4.0  # metres; beyond, the ground is a few rows, and only obstacles show
_BODY_RATIO = 1.5  # a body's corners against its sides
_LARGEST_BODY_RADIUS = 2.5  # camera heights
_OVERHANG_REACH = 2.0  # metres from which on the whole band of heights must be in view

_SEARCH_PX = 128  # of every model
_TOO_NEAR_SHARE = 0.65  # of the nearest reach that is searched: about midway between there and the rig itself
_TOO_NEAR_PROBABILITY = 0.5
_TOO_NEAR_ROWS = 16
_TOO_NEAR_BEAMS = 3
_UNMATCHED_SHARE = 0.6  # of a column
_TEXTURED_SHARE = 0.3
_MATCHED_GROUND_ROWS = 6


def hidden_beams(
    points: Points, ground: Ground, view: LevelView, floor: Floor, claimed: np.ndarray, settings: ScanSettings
) -> np.ndarray:
    """Per beam, whether a stretch of the way to the reach `claimed` cannot be seen."""
    # The robot hides the floor around itself. Only a mask beyond that hides the way.
    body_radius = min(_BODY_RATIO * np.median(points.blind_radius), _LARGEST_BODY_RADIUS * floor.height)
    hidden = points.masked & (points.floor_reach > body_radius)
    hidden[floor.height + _OVERHANG_REACH * np.tan(view.elevations[:, 0]) > settings.scan_max_height] = False
    hidden[:, claimed < body_radius] = False

    rows = len(ground.shown)
    on_the_way = points.floor_reach[:rows] < claimed / _END_RATIO - _END_MARGIN
    hidden[:rows] |= on_the_way & points.in_view[:rows] & ~ground.shown

    # To a low camera, metres of floor are fewer rows than a gap.
    _, ground_end = ground.end_before(np.full(BEAMS, rows))
    falls_short = ground_end < np.minimum(claimed / 2, _ENOUGH_GROUND)
    starts_late = points.blind_radius[0] > _ENOUGH_GROUND
    return runs(hidden, _GAP_ROWS).any(0) | falls_short | starts_late


def too_near_beams(
    evidence: Evidence, view: LevelView, points: Points, ground: Ground, outlined: np.ndarray, min_confidence: float
) -> np.ndarray:
    """Per beam, whether something is nearer than the search reaches."""
    if evidence.too_near is not None:
        too_near = (view.sample(evidence.too_near, 0) > _TOO_NEAR_PROBABILITY) & points.in_view
        return runs(too_near, _TOO_NEAR_ROWS, _TOO_NEAR_BEAMS).any(0)
    # To a model that does not say so, it is a column in which neither the ground nor much else matches.
    matched = points.confidence > min_confidence
    unmatched = points.in_view & ~matched & ~points.repeating
    has_ground = runs(ground.mask & matched[: len(ground.mask)], _MATCHED_GROUND_ROWS).any(0)
    too_near = ~has_ground & (unmatched.sum(0, np.int16) > _UNMATCHED_SHARE * len(matched))
    if points.masked.any():
        # A plain wall looks the same if the robot hides its foot. There only texture that fails to match counts.
        foot_hidden = (points.masked & (points.floor_reach < points.blind_radius)).sum(0, np.int16) > _GAP_ROWS
        too_near &= ~foot_hidden | ((unmatched & outlined).sum(0, np.int16) > _TEXTURED_SHARE * len(matched))
    return too_near


def too_near_range(view: LevelView, baseline: float) -> float:
    """Finite, since Nav2 drops a beam of −Inf and so would not mark it."""
    return _TOO_NEAR_SHARE * baseline / (_SEARCH_PX * view.pixel_angle)
