"""A 360° laser scan, in which a beam reaches only as far as the way is shown to be free."""

from typing import NamedTuple

import numpy as np

from ..geometry.sphere import Grid
from ..settings import ScanSettings
from .columns import nearest
from .feet import Feet
from .floor import Floor
from .ground import Ground
from .level import RANGE_MIN, Patches, level_view
from .obstacles import Obstacles
from .outlines import Outlines
from .points import Evidence, Points
from .unseen import hidden_beams, too_near_beams, too_near_range

_FOOT_PRECISION = 1.08  # a foot replaces a measured reach only if it is nearer by this ratio
_CONFLICT_RATIO = 1.4  # what seems nearer than a beam's end by this ratio is not that end
_THIN_CONFLICT_RATIO = 1.25  # the same for bars and poles, which do not bulge as blank walls do


class Scan(NamedTuple):
    ranges: np.ndarray  # one to a beam. +Inf: shown to be free. NaN: unknown
    obstacles: Patches  # where the image shows what stops a beam
    faces: Patches  # the blank faces of uprights, at the reach of their feet
    slats: Patches  # those of the repeating pixels whose match their foot confirms


def laser_scan(
    evidence: Evidence, grid: Grid, floor: Floor, baseline: float, settings: ScanSettings, min_confidence: float
) -> Scan:
    view = level_view(grid, floor.normal)
    points = Points.of(evidence, view, floor, baseline)
    ground = Ground(points.lowest_rows(view.rows_below(settings.scan_max_slope_deg)), settings)
    obstacles = Obstacles(points, ground, settings)

    # A beam ends at the nearest of: what was measured, the foot of an upright, and the edge of a drop.
    outlines = Outlines.of(evidence.colour, view)
    confident = obstacles.confident(min_confidence)
    likely_drops = ground.drops()
    certain = confident
    drops = likely_drops
    if points.noisiness > 1:  # it takes more to mark an obstacle then, and what falls short makes the beam unknown
        certain = obstacles.confident(points.needed(min_confidence))
        drops = ground.drops(points.noisiness) if np.isfinite(drops).any() else drops
    thin = obstacles.thin(outlines.all & outlines.crossing)
    measured = np.minimum(nearest(outlines.all, certain), thin.found)
    feet = Feet.of(points, ground, obstacles, outlines, min_confidence)
    by_foot = feet.stands & (_FOOT_PRECISION * feet.reach < measured)
    obstacle = np.where(by_foot, feet.reach, measured)
    reach = np.minimum(obstacle, drops)

    # It is unknown if anything speaks against the way being free that far.
    claimed = np.minimum(reach, settings.scan_max_range)
    nearer = claimed / _CONFLICT_RATIO
    unknown = hidden_beams(points, ground, view, floor, claimed, settings)
    unknown |= ~feet.stands & (_FOOT_PRECISION * feet.reach < claimed)
    unknown |= by_foot & ~feet.shows & (_CONFLICT_RATIO * feet.reach < measured)
    unknown |= feet.poles_before(claimed / _THIN_CONFLICT_RATIO, points, outlines)
    unknown |= _FOOT_PRECISION * likely_drops < claimed
    unknown |= _THIN_CONFLICT_RATIO * thin.suspected < claimed
    unknown |= confident.min(0) < nearer
    unknown |= obstacles.bulk_before(nearer) & ~by_foot

    ranges = reach / view.foreshortening
    ranges[ranges > settings.scan_max_range] = np.inf
    ranges[unknown] = np.nan
    too_near = too_near_beams(evidence, view, points, ground, outlines.crossing, min_confidence)
    ranges[too_near] = np.fmin(ranges[too_near], too_near_range(view, baseline))

    obstacle[too_near | ~np.isfinite(ranges) | (obstacle > settings.scan_max_range)] = np.nan
    surfaces = obstacles.surfaces_at(obstacle, outlines.all, np.where(by_foot, feet.rows, -1))
    faces = feet.faces(points, outlines) & (points.confidence < min_confidence) & ~(unknown | too_near)
    return Scan(
        ranges.clip(RANGE_MIN),
        view.to_camera(surfaces, obstacle),
        view.to_camera(faces, feet.reach),
        view.to_camera(feet.slats(points), feet.reach),
    )
