"""What the matcher gave, as points above the floor."""

from typing import NamedTuple

import cv2
import numpy as np

from .columns import at_rows, first_row
from .floor import Floor
from .level import LevelView

DISPARITY_NOISE_PX = 0.3
_OUTLINE_CONTRAST = 6  # grey levels
_GLARE = 250  # grey level
_GLARE_HALO = 9  # rows and beams across


class Evidence(NamedTuple):
    """Rows × columns in the bottom camera's own pixels."""

    depth: np.ndarray  # unfiltered; NaN under the mask
    confidence: np.ndarray
    colour: np.ndarray
    too_near: np.ndarray | None  # None if the model does not say
    repeating: np.ndarray | None  # None if nothing repeats


class Points(NamedTuple):
    """Rows × beams of a level view. Lengths are metres, and NaN where nothing was matched."""

    reach: np.ndarray  # distance from the camera, along the floor
    height: np.ndarray  # above the floor's plane
    height_noise: np.ndarray
    floor_reach: np.ndarray  # where the pixel's ray meets the floor's plane; very far if it never does
    confidence: np.ndarray
    masked: np.ndarray
    in_view: np.ndarray  # of both cameras, and not masked
    blind_radius: np.ndarray  # 1 × beams: the reach within which no floor is in view

    @classmethod
    def of(cls, evidence: Evidence, view: LevelView, floor: Floor, baseline: float) -> "Points":
        cosine = np.cos(view.elevations)
        gradient = np.tan(view.elevations) + view.outwards @ floor.normal  # of each ray, against the floor
        reach = view.sample(evidence.depth, np.nan)
        reach *= cosine
        masked = np.isnan(reach) & view.in_band
        # The top camera stands higher, so the floor enters its band farther out. Before that there is no match.
        steepest = at_rows(gradient, view.lowest_rows) * np.float32(floor.height / (floor.height + baseline))
        np.copyto(reach, np.nan, where=gradient < steepest)
        in_view = np.isfinite(reach)
        above_camera = reach * gradient
        # Disparity is baseline · cos² / reach. Its error moves a point along the ray, and so up or down.
        noise = np.abs(above_camera)
        noise *= reach
        noise *= np.float32(DISPARITY_NOISE_PX * view.pixel_angle / baseline) / cosine**2
        height = np.add(above_camera, floor.height, out=above_camera)
        floor_reach = np.divide(-floor.height, np.minimum(gradient, -1e-3, out=gradient), out=gradient)
        confidence = view.sample(evidence.confidence, 0)
        confidence *= in_view
        blind_radius = at_rows(floor_reach, first_row(in_view))[None]
        return cls(reach, height, noise, floor_reach, confidence, masked, in_view, blind_radius)

    def lowest_rows(self, count: int) -> "Points":
        return Points(*(values[:count] for values in self))


def outlines(colour: np.ndarray, view: LevelView) -> np.ndarray:
    """Where the image holds something to match. Elsewhere a network can only fill in from around.

    Glare has an outline too, but lies elsewhere in each camera.
    """
    green = view.sample(cv2.extractChannel(colour, 1), 0)
    contrast = cv2.morphologyEx(green, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    brightest = cv2.dilate(green, np.ones((_GLARE_HALO, _GLARE_HALO), np.uint8))
    return (contrast >= _OUTLINE_CONTRAST) & (brightest < _GLARE)
