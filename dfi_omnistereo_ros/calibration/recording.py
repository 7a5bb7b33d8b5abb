"""One alignment from many pairs, with the figures and the picture that show how good it is."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import InputError, RigError
from ..geometry.alignment import Alignment, pooled
from ..geometry.rectification import Views, views_of
from ..geometry.rig import Rig
from .alignment import Fit, simplest_fit
from .health import CameraWatch, check_images
from .pair_pose import PairPoseFinder

_MAX_DISAGREEMENT_DEG = 0.5


class Calibration(NamedTuple):
    rig: Rig
    error_before_deg: float  # median epipolar error
    error_after_deg: float
    summary: str
    picture: np.ndarray


def _overlay(finder: PairPoseFinder, views: Views, alignment: Alignment, caption: str) -> np.ndarray:
    """Top in red, bottom in cyan: once aligned, the fringes lie straight above and below."""
    _, top, bottom = finder.greys(views, alignment, 1440)
    picture = np.dstack([top, bottom, bottom])
    cv2.rectangle(picture, (0, 0), (230, 28), (0, 0, 0), -1)
    return cv2.putText(picture, caption, (6, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)


def calibrate(rig: Rig, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> Calibration:
    """Pairs that show a fault are passed over; if all do, the last one's is raised."""
    finder, fits, shown = PairPoseFinder(rig), list[Fit](), None
    fault: InputError = InputError("there is no readable pair to calibrate from")
    for top, bottom in pairs:
        check_images(top, bottom)
        views = views_of(rig, top, bottom)
        try:
            CameraWatch(rig).check(views)
            fits.append(finder.measure(views, fits[-1].alignment if fits else None))
            shown = shown or views
        except RigError as error:
            fault = error
    if shown is None:
        raise fault
    agreeing = max(
        ([b for b in fits if a.alignment.degrees_from(b.alignment) < _MAX_DISAGREEMENT_DEG] for a in fits), key=len
    )
    if 2 * len(agreeing) <= len(fits):
        raise RigError(
            "the pairs disagree about the alignment: a camera moved, or the rig turned between the two exposures"
        )
    matches = pooled(fit.inliers for fit in agreeing)
    alignment = simplest_fit(matches, agreeing[0].alignment, agreeing[0].scale, len(agreeing)).alignment
    before, after = Alignment().error_deg(matches), alignment.error_deg(matches)
    summary = (
        f"Median epipolar error: {before:.3f}° before, {after:.3f}° after"
        f" ({len(matches.top)} matches in {len(agreeing)} pairs).\n"
        f"Tilt {alignment.tilt_deg:.2f}°, yaw {alignment.rotation_deg[2]:.2f}°,"
        f" baseline {alignment.lean_deg:.2f}° off the vertical."
    )
    halves = ((Alignment(), f"before: {before:.3f} deg"), (alignment, f"after: {after:.3f} deg"))
    picture = np.vstack([_overlay(finder, shown, *half) for half in halves])
    return Calibration(alignment.applied_to(rig), before, after, summary, picture)
