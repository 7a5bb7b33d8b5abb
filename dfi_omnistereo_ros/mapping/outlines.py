"""Where the image holds something to match. Elsewhere a network can only fill in from around."""

from typing import NamedTuple

import cv2
import numpy as np

from .level import LevelView

_CONTRAST_SHARE = 0.06  # of the image's mean brightness
_LEAST_CONTRAST = 4  # grey levels; less is a sensor's noise
_STREAK_ROWS = 5  # averaged, which leaves an upright's side and little of a texture
_SIDE_RATIO = 1.5  # times that contrast
_GLARE = 250  # grey level
_GLARE_HALO = 9  # rows and beams across


class Outlines(NamedTuple):
    """Rows × beams of a level view."""

    all: np.ndarray  # but those of glare, which lies elsewhere in each camera
    crossing: np.ndarray  # those that cross a column, as an upright's foot and top do, and its sides do not
    sides: np.ndarray  # those that run along a column

    @classmethod
    def of(cls, colour: np.ndarray, view: LevelView) -> "Outlines":
        planes = view.sample_colours(colour)  # a wall may differ from the floor in hue alone
        green = planes[1]
        least_contrast = max(_LEAST_CONTRAST, round(_CONTRAST_SHARE * cv2.mean(green)[0]))
        smooth = [cv2.blur(plane, (3, 3)) for plane in planes]

        def contrast(image: list[np.ndarray], rows: int, beams: int) -> np.ndarray:
            block = np.ones((rows, beams), np.uint8)
            return np.maximum.reduce([cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, block) for plane in image])

        brightest = cv2.dilate(green, np.ones((_GLARE_HALO, _GLARE_HALO), np.uint8))
        outlined = (contrast(smooth, 3, 3) >= least_contrast) & (brightest < _GLARE)
        streaks = [cv2.blur(plane, (1, _STREAK_ROWS)) for plane in planes]
        sides = contrast(streaks, 1, 3) >= _SIDE_RATIO * least_contrast
        return cls(outlined, contrast(smooth, 3, 1) >= least_contrast, sides)
