"""Aligning a rig from ordinary frames, and noticing when it has moved."""

import logging
from collections import deque
from functools import lru_cache

import cv2
import numpy as np

from ..errors import RigError
from ..geometry.alignment import Alignment, Matches, pooled
from ..geometry.rectification import Rectifier, Views
from ..geometry.rig import Rig
from . import features
from .alignment import Fit, fit, rough_rotation, simplest_fit

LEARNING_FRAMES = 8  # an estimate rests on this many frames ...
_LEARN_EVERY = 5  # ... this far apart
_BAND = (-65.0, 65.0)
_SEARCH_WIDTH, _FINE_WIDTH, _WATCH_WIDTH = 1280, 1920, 480
_FINE_CORNERS, _WATCH_CORNERS = 2500, 160
_MIN_MATCHES = 25
_MAX_STD_DEG, _MAX_TILT_DEG, _MAX_LEAN_DEG = 0.25, 25.0, 20.0
_KNOCK_DEG, _PRECISE_DEG = 0.15, 0.02
_CALM_FRAMES = 10  # after a false alarm, for which the same alarm is not followed up
_NO_TEXTURE = "the views have too little texture in common to align the cameras"

log = logging.getLogger(__name__)


class Aligner:
    """Call `update` with every frame. It raises RigError where no depth should be made from that frame."""

    def __init__(self, rig: Rig):
        self.rig, self.alignment = rig, Alignment.of(rig)
        self.error_deg = float("nan")  # median epipolar error of the last frame that was measured
        self.knocks = 0
        self.evidence: deque[Matches] = deque(maxlen=LEARNING_FRAMES)
        self._learning, self._age = self.alignment is None, 0
        self._false_alarm, self._calm = 0.0, 0
        self._rectifier = lru_cache(6)(lambda shape, width, alignment: Rectifier(rig, shape, width, _BAND, alignment))

    def update(self, views: Views) -> Alignment:
        self._age += 1
        if self.alignment is None:
            return self._adopt(self.measure(views, None))
        self._calm = max(self._calm - 1, 0)
        moved = self._watch(views, self.alignment)
        if moved > (1.5 * self._false_alarm if self._calm else 0):
            measured = self.measure(views, self.alignment)
            if (angle := measured.alignment.degrees_from(self.alignment)) > max(_KNOCK_DEG, 5 * measured.std_deg):
                log.warning(f"a camera has moved by {angle:.2f}°: aligning again")
                self.knocks += 1
                return self._adopt(measured)
            self._false_alarm, self._calm = moved, _CALM_FRAMES
        elif self._learning and self._age % _LEARN_EVERY == 0:
            self.alignment = self._learn(views, self.alignment)
        return self.alignment

    def _learn(self, views: Views, alignment: Alignment) -> Alignment:
        """Add a frame to those that the estimate rests on."""
        if (refined := self._refine(views, alignment)) is None:
            return alignment
        self.evidence.append(refined.inliers)
        self._learning = len(self.evidence) < LEARNING_FRAMES
        better = simplest_fit(pooled(self.evidence), alignment, refined.scale, len(self.evidence)).alignment
        # Every change rebuilds the resampling, so those far below a pixel are passed over.
        leans_otherwise = np.abs(np.subtract(better.direction, alignment.direction)).max() > 2e-3
        return better if leans_otherwise or better.degrees_from(alignment) > 0.01 else alignment

    def _adopt(self, measured: Fit) -> Alignment:
        self.evidence.clear()
        self.evidence.append(measured.inliers)
        self.alignment, self._learning, self._age, self._calm = measured.alignment, True, 0, 0
        self.error_deg = self.alignment.error_deg(measured.inliers)
        return self.alignment

    def greys(self, views: Views, alignment: Alignment, width: int) -> tuple[Rectifier, np.ndarray, np.ndarray]:
        shape = views[1][0].shape[:2]
        rectifier = self._rectifier(shape, min(width, self.rig.grid(*shape).width), alignment)
        top, bottom = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in rectifier(views))
        return rectifier, top, bottom

    def _watch(self, views: Views, alignment: Alignment) -> float:
        """Degrees by which a quick look says that a camera has turned: 0 if not, infinite if the views disagree."""
        rectifier, top, bottom = self.greys(views, alignment, _WATCH_WIDTH)
        points = features.quick_corners(bottom, _WATCH_CORNERS)
        if len(points) < 2 * _MIN_MATCHES:
            return 0.0  # too blank to tell; the network's confidence guards such frames
        matches = rectifier.matches(*features.track(top, bottom, points, window=9))
        if len(matches.top) < _MIN_MATCHES:
            return np.inf
        quick = fit(matches, alignment, 2 * np.pi / bottom.shape[1], lean=False, steps=4)
        if len(quick.inliers.top) < 0.6 * len(matches.top) or _order_fault(quick):
            return np.inf
        self.error_deg = alignment.error_deg(matches)
        angle = quick.alignment.degrees_from(alignment)
        return angle if angle > max(_KNOCK_DEG, 4 * quick.std_deg) else 0.0

    def _refine(self, views: Views, guess: Alignment) -> Fit | None:
        """At full width or, where the texture is too soft for that, at the width that gives the most precise fit."""
        width, fits = min(_FINE_WIDTH, self.rig.grid(*views[1][0].shape[:2]).width), []
        for halvings in range(max(1, int(np.log2(width / 200)))):
            rectifier, top, bottom = self.greys(views, guess, width >> halvings)
            window = 13 if bottom.shape[1] > 800 else 9
            points = features.best_corners(bottom, _FINE_CORNERS, window)
            matches = rectifier.matches(*features.track(top, bottom, points, window))
            if len(matches.top) >= max(_MIN_MATCHES, 0.15 * len(points)):
                refined = simplest_fit(matches, guess, 2 * np.pi / bottom.shape[1])
                if (
                    len(refined.inliers.top) >= max(_MIN_MATCHES, 0.6 * len(matches.top))
                    and refined.std_deg < _MAX_STD_DEG
                ):
                    fits.append(refined)
                    if refined.std_deg < _PRECISE_DEG:
                        break
        best = min(fits, key=lambda one: one.std_deg, default=None)
        if best and (fault := _order_fault(best)):
            raise RigError(fault)
        return best

    def measure(self, views: Views, guess: Alignment | None) -> Fit:
        """The alignment that this frame alone shows."""
        measured = self._refine(views, guess) if guess else None
        if not (guess and measured and measured.alignment.degrees_from(guess) < 1):
            measured = self._refine(views, self._search(views))
        if measured is None:
            raise RigError(_NO_TEXTURE)
        if measured.alignment.lean_deg > _MAX_LEAN_DEG:
            raise RigError(
                f"the top camera seems {measured.alignment.lean_deg:.0f}° off the bottom one's vertical:"
                " they are not stacked, or their frames were taken at different times"
            )
        return measured

    def _search(self, views: Views) -> Alignment:
        rectifier, top, bottom = self.greys(views, Alignment(), _SEARCH_WIDTH)
        matches = rectifier.matches(*features.match_anywhere(top, bottom))
        if len(matches.top) >= _MIN_MATCHES // 2:
            found = fit(matches, rough_rotation(matches), 2 * np.pi / bottom.shape[1], lean=False)
            found = fit(matches, found.alignment, 2 * np.pi / bottom.shape[1])
            if len(found.inliers.top) >= max(_MIN_MATCHES // 2, 0.2 * len(matches.top)):
                if (tilt := found.alignment.tilt_deg) > 180 - _MAX_TILT_DEG:
                    raise RigError("one camera is upside down against the other: set its upside_down in the rig file")
                if tilt > _MAX_TILT_DEG:
                    raise RigError(
                        f"the cameras are tilted by {tilt:.0f}° against each other; the limit is {_MAX_TILT_DEG:.0f}°"
                    )
                return found.alignment
        raise RigError(_NO_TEXTURE)


def _order_fault(fitted: Fit) -> str | None:
    """Whatever is near lies lower in the top image."""
    disparity = fitted.alignment.offsets(fitted.inliers)[1] / fitted.scale
    lower, higher = (disparity > 0.4).mean(), (disparity < -0.4).mean()
    if lower + higher < 0.05:
        return "the views show no parallax: both inputs carry the same image, or everything in sight is too far away"
    if higher > lower:
        return "the cameras are swapped: the image given as top was taken below the other"
    return None
