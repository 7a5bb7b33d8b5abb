"""The ground, followed outwards along each beam. It may rise and fall by the slope that the robot can take."""

import numpy as np

from ..settings import ScanSettings
from .columns import at_rows, first_row, last_row, only, running, runs
from .points import Points

_LEAST_CONFIDENCE = 0.3  # lower than an obstacle needs: lying on the ground so far is evidence in itself
_ROUGHNESS = 0.04  # metres by which a point may miss the ground, beyond its noise
_DROP_ROWS = 4
_DROP_BEAMS = 5
_SMEAR_ROWS = 16  # over which a network may spread a sharp edge
_STEEP_SHARE = 0.4
_EDGE_ROWS = 6  # within which an edge goes from ground to drop
_RESUMED_ROWS = 5
_RIM = 0.1  # metres by which a pit's far wall may seem to lie beyond its rim


class Ground:
    """Rows × beams, for the rows that ground can be seen in.

    Ground that has been at height z cannot be above z + slope · distance further on, nor below z − slope · distance.
    So two running extremes along the beam give the highest and the lowest that it can be at each pixel.
    """

    def __init__(self, points: Points, settings: ScanSettings):
        self._points = points
        self._max_drop = settings.scan_max_drop
        self._slope = np.float32(np.tan(np.radians(settings.scan_max_slope_deg)))
        self.shown = points.confidence > _LEAST_CONFIDENCE
        height = points.height
        tolerance = points.height_noise + _ROUGHNESS
        climb = self._slope * points.reach

        def lowest(heights: np.ndarray, usable: np.ndarray) -> np.ndarray:
            return running(np.fmax, only(usable, heights + climb, 0), 0) - climb

        # Drops and reflections must not pull down the ground beyond them.
        not_sunk = self.shown & (height + tolerance > lowest(np.minimum(height, 0), self.shown))
        self.highest = running(np.fmin, only(not_sunk, height - climb, 0), 0) + climb
        not_raised = self.shown & (height - tolerance < self.highest)
        self._level = np.minimum(height, self.highest)
        self._fall = lowest(self._level, not_raised) - height
        self.mask = not_raised & (self._fall < tolerance)

    def end_before(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Row and reach of each beam's last ground before these rows. Without any: −1, and the blind radius."""
        last = last_row(self.mask, rows)
        return last, np.where(last >= 0, at_rows(self._points.reach, last), self._points.blind_radius[0])

    def drops(self, margin: float = 1.0) -> np.ndarray:
        """Per beam, the reach of the near edge of the first drop; Inf if there is none. `margin` scales the noise."""
        points = self._points
        noise = points.height_noise * np.float32(margin)
        sunk = self._fall - noise / 2 > self._max_drop
        sunk[_SMEAR_ROWS:] |= self._steps_down(noise[_SMEAR_ROWS:])
        sunk = runs(sunk & self.shown, _DROP_ROWS, _DROP_BEAMS)
        if not sunk.any():
            return np.full(sunk.shape[1], np.inf, np.float32)
        resumed = runs(self.mask & (points.height > -self._max_drop / 2), _RESUMED_ROWS)
        resumes_at = running(np.fmin, only(resumed, points.reach, np.inf)[::-1], np.inf)[::-1]
        # What lies beneath floor that is seen further on is a reflection.
        rows = first_row(sunk & (points.reach < resumes_at + _RIM))
        edge_row, edge = self.end_before(rows)
        # A dip without an edge, from which the floor returns, is the sheen of a polished floor.
        is_drop = (rows - edge_row <= _EDGE_ROWS) | np.isinf(at_rows(resumes_at, rows))
        return np.where((rows < len(sunk)) & is_drop, edge, np.float32(np.inf))

    def _steps_down(self, noise: np.ndarray) -> np.ndarray:
        """For all but the first `_SMEAR_ROWS` rows: whether the rows before hold a step that is too deep.

        A smeared edge passes partly for slope. So where the fall is too steep at all, its whole height counts.
        """
        after = np.s_[_SMEAR_ROWS:]
        steps = self._level[:-_SMEAR_ROWS] - self._points.height[after] - noise > self._max_drop
        beams = np.flatnonzero(steps.any(0))  # few, as a rule
        level, height, reach, floor_reach = (
            values[:, beams]
            for values in (self._level, self._points.height, self._points.reach, self._points.floor_reach)
        )
        end = height[after] + noise[:, beams] / 2
        steep = np.zeros(end.shape, bool)
        for rows in (_SMEAR_ROWS // 4, _SMEAR_ROWS // 2, _SMEAR_ROWS):
            before = np.s_[_SMEAR_ROWS - rows : -rows]
            # What an edge hides is no slope: only as much way counts as level ground would fill these rows with.
            way = reach[before] * (floor_reach[after] / floor_reach[before] - 1)
            steep |= level[before] - end - self._slope * way > _STEEP_SHARE * self._max_drop
        steps[:, beams] &= steep
        return steps
