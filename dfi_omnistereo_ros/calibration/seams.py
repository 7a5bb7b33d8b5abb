"""Points that both lenses of one camera see. They fix the field of view, which the other camera hardly does."""

from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.lens import BACK, FRONT
from ..geometry.panoramas import lenses_in
from ..geometry.rig import Camera
from ..geometry.sphere import direction
from .matching import LIFT_SHADOWS, pixel_positions, sampled

# The seam is unrolled into a strip: columns run along it, and rows across.
_STEP_DEG = 0.25
_PATCH = np.array([24, 12])  # columns and rows; the circles overlap by about 40 rows
_SEARCH = np.array([14, 20])  # to either side
_STRIP = np.array([round(360 / _STEP_DEG), 0]) + _PATCH + 2 * _SEARCH
_MIN_CORRELATION = 0.8
_MIN_LEAD = 0.05  # over any other place, or the patch could slide
_PEAK_RADIUS = 3


class Seam(NamedTuple):
    """N × 2 (column, row): the same points in a camera's front and back circle."""

    front: np.ndarray
    back: np.ndarray


def _rays(positions: np.ndarray) -> np.ndarray:
    """… × 2 (column, row) in the strip → directions near the plane between the two lenses."""
    bearing, off_plane = np.radians(np.moveaxis(positions - (_STRIP - 1) / 2, -1, 0) * _STEP_DEG)
    return np.roll(direction(off_plane, bearing), 1, axis=-1)


def _shift(patch: np.ndarray, surroundings: np.ndarray) -> np.ndarray | None:
    """From the middle of `surroundings` to the one place that looks like `patch`."""
    scores = cv2.matchTemplate(surroundings, patch, cv2.TM_CCOEFF_NORMED)
    _, best, _, (column, row) = cv2.minMaxLoc(scores)
    others = cv2.circle(scores.copy(), (column, row), _PEAK_RADIUS, -1, cv2.FILLED)
    is_inside = 0 < column < 2 * _SEARCH[0] and 0 < row < 2 * _SEARCH[1]
    if not is_inside or best < max(_MIN_CORRELATION, others.max() + _MIN_LEAD):
        return None
    before, after = (scores[[row, row + step], [column + step, column]] for step in (-1, 1))
    return (column, row) - _SEARCH + (after - before) / (2 * (2 * best - before - after) + 1e-9)


def seam_matches(camera: Camera, images: list[np.ndarray]) -> Seam:
    """In the pixels of `camera.size`. A stitched camera has none."""
    if not camera.lenses:
        return Seam(np.zeros((0, 2)), np.zeros((0, 2)))
    strip = _rays(pixel_positions(*_STRIP[::-1]))
    found = []
    for image in images:
        grey = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), LIFT_SHADOWS)
        front, back = (sampled(grey, lens.project(strip, side)) for side, lens in enumerate(lenses_in(image, camera)))
        span = _PATCH[0] + 2 * _SEARCH[0]
        for left in range(0, _STRIP[0] - span, _PATCH[0] // 2):
            column, row = corner = _SEARCH + (left, 0)
            patch = back[row : row + _PATCH[1], column : column + _PATCH[0]]
            if (shift := _shift(patch, front[:, left : left + span])) is not None:
                middle = corner + (_PATCH - 1) / 2
                found.append((middle + shift, middle))
    in_front, in_back = _rays(np.reshape(found, (-1, 2, 2)).swapaxes(0, 1))
    return Seam(camera.lenses[FRONT].project(in_front, FRONT), camera.lenses[BACK].project(in_back, BACK))
