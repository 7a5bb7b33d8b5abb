"""The pose of the top camera in one pair, from that pair alone: quickly from a good guess, or slowly from none."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import RigError
from ..geometry.alignment import Alignment, Matches
from ..geometry.rectification import Rectifier, Views
from ..geometry.rig import Rig
from . import features
from .alignment import Fit, fit, rough_rotation, simplest_fit

MAX_LEAN_DEG = 20.0
TRACKING_WIDTH = 960
WINDOW = 8  # pixels; OpenCV's tracker is quickest at multiples of 8
_BAND = (-63.0, 63.0)
_SEARCH_WIDTH = 1280
_FINE_WIDTH = 1920
_FINE_CORNERS = 2500
_USUAL_DISPARITY = 0.04  # radians
_MIN_MATCHES = 25
_MAX_STD_DEG = 0.25
_PRECISE_DEG = 0.02
_MAX_TILT_DEG = 25.0
_SIDE_BY_SIDE_DEG = 80.0
_NO_TEXTURE = "the views have too little texture in common to align the cameras"


class Observation(NamedTuple):
    """What the corners of one pair show."""

    fit: Fit | None  # None where the view is too blank to tell
    rectifier: Rectifier  # by which `detail` was made
    detail: np.ndarray  # of the bottom image


class PairPoseFinder:
    """It remembers nothing. Its methods raise RigError where the pictures show a fault of the rig."""

    def __init__(self, rig: Rig):
        self._rig = rig
        self._rectifier = lru_cache(2)(partial(Rectifier, rig))

    def greys(self, views: Views, alignment: Alignment, width: int) -> tuple[Rectifier, np.ndarray, np.ndarray]:
        """The rectified pair, at most `width` columns wide."""
        shape = views[1][0].shape[:2]
        rectifier = self._rectifier(shape, min(width, shape[1]), _BAND, alignment)
        top, bottom = (cv2.cvtColor(view[rectifier.level], cv2.COLOR_RGB2GRAY) for view in views)
        return rectifier, rectifier.resample(top, rectifier.top), rectifier.resample(bottom, rectifier.bottom)

    def observe(self, views: Views, guess: Alignment | None, last: Fit | None = None) -> Observation:
        """A few milliseconds, if the guess is right to a few degrees. The baseline may lean past MAX_LEAN_DEG.

        The `last` pair's fit suggests each corner's disparity, which near surfaces and long baselines need.
        """
        rectifier, top, bottom = self.greys(views, guess or Alignment(), TRACKING_WIDTH)
        detail = features.detail_of(bottom)
        if guess:
            corners = features.spread_corners(detail)
            if len(corners) < 2 * _MIN_MATCHES:
                return Observation(None, rectifier, detail)  # the network's confidence guards such frames
            if quick := _quick_fit(rectifier, features.detail_of(top), detail, corners, last):
                return Observation(quick, rectifier, detail)
        return Observation(self._measure(views, guess), rectifier, detail)

    def measure(self, views: Views, guess: Alignment | None) -> Fit:
        """As precisely as one pair allows."""
        measured = self._measure(views, guess)
        check_lean(measured.alignment)
        return measured

    def _measure(self, views: Views, guess: Alignment | None) -> Fit:
        refined = self._refine(views, guess) if guess else None
        if guess and refined and refined.alignment.degrees_from(guess) < 1 and _is_stacked(refined):
            return refined
        found = self._search(views)
        leans_far = found.alignment.lean_deg > MAX_LEAN_DEG
        disparity = found.alignment.offsets(found.inliers)[1]
        # With little parallax, SIFT's direction of the baseline is noise.
        if not leans_far or np.median(np.abs(disparity)) < found.scale:
            start = Alignment(found.alignment.rotation_deg) if leans_far else found.alignment
            refined = self._refine(views, start)
            if refined is None and not (leans_far or _is_supported(found, 2 * _MIN_MATCHES)):
                raise RigError(_NO_TEXTURE)
            found = refined or found
        _check_parallax(found)
        return found

    def _refine(self, views: Views, guess: Alignment) -> Fit | None:
        """At full width or, where the texture is too soft for that, at the width that gives the most precise fit."""
        width = min(_FINE_WIDTH, views[1][0].shape[1])
        fits = []
        for halvings in range(max(1, int(np.log2(width / 200)))):
            rectifier, top, bottom = self.greys(views, guess, width >> halvings)
            window = 13 if bottom.shape[1] > 800 else 9
            points = features.best_corners(bottom, _FINE_CORNERS, window)
            matches = rectifier.matches(*features.track(top, bottom, points, window))
            if len(matches.top) < max(_MIN_MATCHES, 0.15 * len(points)):
                continue
            refined = simplest_fit(matches, guess, 2 * _pixel_angle(rectifier))
            if _is_supported(refined, 0.6 * len(matches.top)):
                fits.append(refined)
                if refined.std_deg < _PRECISE_DEG:
                    break
        return min(fits, key=lambda one: one.std_deg, default=None)

    def _search(self, views: Views) -> Fit:
        rectifier, top, bottom = self.greys(views, Alignment(), _SEARCH_WIDTH)
        matches = rectifier.matches(*features.match_anywhere(top, bottom))
        if len(matches.top) < _MIN_MATCHES // 2:
            raise RigError(_NO_TEXTURE)
        found = _fit_from_nothing(matches, 1.5 * _pixel_angle(rectifier))
        if len(found.inliers.top) < max(_MIN_MATCHES // 2, 0.2 * len(matches.top)):
            raise RigError(_NO_TEXTURE)
        tilt = found.alignment.tilt_deg
        if tilt > 180 - _MAX_TILT_DEG:
            raise RigError("one camera is upside down against the other: set its upside_down in the rig file")
        if tilt > _MAX_TILT_DEG:
            raise RigError(
                f"the cameras are tilted by {tilt:.0f}° against each other; the limit is {_MAX_TILT_DEG:.0f}°"
            )
        return found


def check_lean(pose: Alignment) -> None:
    if pose.lean_deg > MAX_LEAN_DEG:
        raise RigError(
            f"the top camera seems {pose.lean_deg:.0f}° off the bottom one's vertical:"
            " they are not stacked, or their frames were taken at different times"
        )


def _pixel_angle(rectifier: Rectifier) -> float:
    return 2 * np.pi / rectifier.grid.width


def _quick_fit(
    rectifier: Rectifier, top: np.ndarray, bottom: np.ndarray, corners: np.ndarray, last: Fit | None
) -> Fit | None:
    """None unless it shows a sound rig."""
    pixel = _pixel_angle(rectifier)
    guesses = corners.copy()
    guesses[:, 1] += _expected_disparity(rectifier.rays(corners), last) / pixel
    ends, found = features.follow(bottom, top, corners, guesses, WINDOW, features.pyramid_levels(top.shape[1]))
    if found.sum() < _MIN_MATCHES:
        return None
    matches = rectifier.matches(ends[found], corners[found])
    quick = fit(matches, rectifier.alignment, 0.5 * pixel, steps=6)
    # Corners that were lost are as likely to end just outside the inliers' band as inside it.
    errors = np.abs(quick.alignment.offsets(matches)[0])
    by_chance = ((errors > 2 * quick.scale) & (errors < 3 * quick.scale)).sum()
    return quick if _is_supported(quick, 2 * by_chance + 0.1 * len(corners)) and _is_stacked(quick) else None


def _expected_disparity(rays: np.ndarray, last: Fit | None) -> np.ndarray | float:
    """Radians: that of the nearest inlier of the last pair."""
    if last is None or last.alignment.lean_deg > MAX_LEAN_DEG:
        return _USUAL_DISPARITY
    known = Matches(*(side[:: 1 + len(side) // 300] for side in last.inliers))
    return last.alignment.offsets(known)[1][(rays @ known.bottom.T).argmax(1)].clip(min=0)


def _fit_from_nothing(matches: Matches, scale: float) -> Fit:
    rough = rough_rotation(matches)
    best = fit(matches, fit(matches, rough, scale, lean=False).alignment, scale)
    if len(best.inliers.top) < 0.7 * len(matches.top):  # a moving robot's baseline may lie far from the vertical
        for bearing in np.arange(6) * np.pi / 3:
            leaning = replace(rough, direction=(np.cos(bearing), np.sin(bearing), 0.5))
            other = fit(matches, leaning, scale)
            if len(other.inliers.top) > 1.2 * len(best.inliers.top):
                best = other
    return best


def _is_supported(fitted: Fit, least_inliers: float) -> bool:
    return len(fitted.inliers.top) >= max(_MIN_MATCHES, least_inliers) and fitted.std_deg < _MAX_STD_DEG


def _shares_displaced(fitted: Fit) -> tuple[float, float]:
    """Of the matches: those that lie clearly lower in the top image, as whatever is near does, and those higher."""
    disparity = fitted.alignment.offsets(fitted.inliers)[1] / fitted.scale
    return float((disparity > 0.3).mean()), float((disparity < -0.3).mean())


def _is_stacked(fitted: Fit) -> bool:
    lower, higher = _shares_displaced(fitted)
    return fitted.alignment.lean_deg < 1.5 * MAX_LEAN_DEG and lower > 0.2 and higher < 0.25 * lower


def _check_parallax(fitted: Fit) -> None:
    lower, higher = _shares_displaced(fitted)
    if lower + higher < 0.05:
        raise RigError(
            "the views show no parallax: both inputs carry the same image, or everything in sight is too far away"
        )
    if fitted.alignment.lean_deg > _SIDE_BY_SIDE_DEG or min(lower, higher) > 0.5 * max(lower, higher):
        raise RigError(
            "the views lie side by side, not one above the other: both inputs carry the same camera,"
            " some frames apart, or the cameras are not stacked"
        )
    if higher > lower:
        raise RigError("the cameras are swapped: the image given as top was taken below the other")
