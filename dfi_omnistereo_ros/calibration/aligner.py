"""Following a rig from pair to pair: its fixed alignment, each pair's own pose, the cameras' delay, and knocks."""

import logging
from collections import deque
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.alignment import Alignment
from ..geometry.rectification import Views
from ..geometry.rig import Rig
from .alignment import Fit
from .pair_pose import MAX_LEAN_DEG, Observation, PairPoseFinder, check_lean
from .rig_filter import RigFilter, Timing

LASTING_PAIRS = 4  # a change that this many pairs in a row agree on is no vibration
_KNOCK_DEG = 0.15
_OUTLIER = 25.0  # squared Mahalanobis distance in five dimensions
_SAME_POSE = 15.0  # likewise
_KNOWN_DELAY_SECONDS = 0.008
# The fixed alignment follows the filter only in steps of this size, since every change rebuilds the resampling.
_LEAST_TURN_DEG = 0.02
_LEAST_SLOPE = 0.004
# Likewise the pose under which corners are tracked, which need only be roughly right.
_ROUGH_TURN_DEG = 0.5
_ROUGH_SLOPE = 0.03

log = logging.getLogger(__name__)


class Aligner:
    """Call `observe` and then `update` with every pair. Both raise RigError where no depth should be made from it."""

    def __init__(self, rig: Rig):
        self.rig = rig
        self.alignment = Alignment.of(rig)  # the fixed part; the first pair's pose until the motion is known
        self.pose = self.alignment  # of the last pair
        self.delay: float | None = None  # as `RigFilter.delay`; it shows only while the robot moves
        self.error_deg = float("nan")  # median epipolar error of the last pair that was measured
        self.knocks = 0
        self._finder = PairPoseFinder(rig)
        self._filter = RigFilter.calibrated(rig.baseline, self.alignment) if self.alignment else None
        self._rough_pose = self.pose
        self._last_fit: Fit | None = None
        self._untimed: tuple[Fit, float] | None = None  # the first pair of a sequence, and its skew
        self._outliers: deque[tuple[Fit, Timing]] = deque(maxlen=LASTING_PAIRS)

    def observe(self, views: Views) -> Observation:
        return self._finder.observe(views, self._rough_pose, self._last_fit)

    def update(self, fit: Fit | None, timing: Timing | None = None, skew: float = 0.0) -> Alignment:
        """The pose to rectify this pair for. Without a `timing`, only the stamps' `skew` is known."""
        if fit and timing:
            if self._untimed:  # it was taken at about the same velocity
                first, first_skew = self._untimed
                self._learn(first, timing._replace(skew=first_skew))
            self._learn(fit, timing)
        self._untimed = (fit, skew) if fit and not timing else None
        pose = self._pose_of(fit, timing) if fit else self._predicted_pose(timing)
        check_lean(pose)
        self.pose = pose
        if _differs(pose, self._rough_pose, _ROUGH_TURN_DEG, _ROUGH_SLOPE):
            self._rough_pose = pose
        self.alignment = self.alignment or replace(pose, length=1.0)
        if fit:
            self._last_fit = fit
            self.error_deg = pose.error_deg(fit.inliers)
        return pose

    def _pose_of(self, fit: Fit, timing: Timing | None) -> Alignment:
        fixed = self.alignment
        if fixed:
            difference = fit.difference(fixed.matrix, fixed.slope)
            if difference @ np.linalg.solve(fit.covariance, difference) < _SAME_POSE:
                return fixed  # it rests on more pairs, and its resampling is ready
        return self.with_length(fit.alignment, timing)

    def with_length(self, pose: Alignment, timing: Timing | None = None) -> Alignment:
        """Pictures give only the baseline's direction. Motion across the mount leaves its part along the mount."""
        if self._filter is None:
            return pose if pose.lean_deg <= MAX_LEAN_DEG else replace(pose, length=1 / pose.direction[2])
        mount = np.append(self._filter.slope, 1) / np.hypot(1, np.linalg.norm(self._filter.slope))
        along = self._filter.predict(timing)[1] @ mount if timing and self.delay is not None else 1.0
        return replace(pose, length=float(along / max(mount @ pose.direction, 0.1)))

    def _predicted_pose(self, timing: Timing | None) -> Alignment:
        assert self.pose is not None, "a first pair is measured or refused"
        if self._filter is None or timing is None:
            return self.pose
        rotation, position = self._filter.predict(timing)
        pose = Alignment.from_rotation(Rotation.from_matrix(rotation), position)
        return replace(pose, length=float(np.linalg.norm(position)))

    def _learn(self, fit: Fit, timing: Timing) -> None:
        if self._filter is None:
            self._adopt(RigFilter.unknown(self.rig.baseline, fit.alignment).updated(fit, timing)[0])
            return
        updated, distance = self._filter.updated(fit, timing)
        if distance < _OUTLIER:
            self._adopt(updated)
            return
        self._outliers.append((fit, timing))
        if len(self._outliers) == LASTING_PAIRS:
            self._explain_outliers(self._filter)

    def _explain_outliers(self, before: RigFilter) -> None:
        """By a new delay if that is enough, or else by a knock. If neither fits them all, they are noise."""
        for candidate in (before.with_unknown_delay(), before.knocked()):
            distances = []
            for fit, timing in self._outliers:
                candidate, distance = candidate.updated(fit, timing)
                distances.append(distance)
            if max(distances[1:]) < _OUTLIER:
                angle = candidate.alignment.degrees_from(before.alignment)
                if angle > _KNOCK_DEG:
                    log.warning(f"a camera has moved by {angle:.2f}°: aligning again")
                    self.knocks += 1
                self._adopt(candidate)
                return

    def _adopt(self, state: RigFilter) -> None:
        self._filter = state
        self._outliers.clear()
        if state.delay_std < max(_KNOWN_DELAY_SECONDS, abs(state.delay) / 5):
            self.delay = state.delay
        if _differs(state.alignment, self.alignment, _LEAST_TURN_DEG, _LEAST_SLOPE):
            self.alignment = state.alignment


def _differs(new: Alignment, old: Alignment | None, turn_deg: float, slope: float) -> bool:
    return old is None or new.degrees_from(old) > turn_deg or bool(np.abs(new.slope - old.slope).max() > slope)
