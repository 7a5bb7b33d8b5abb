"""The mask that hides the robot from the bottom camera."""

import cv2
import numpy as np

from ..errors import InputError
from ..geometry.panoramas import full_sphere
from ..geometry.rig import Rig
from ..geometry.sphere import FULL_SPHERE, Grid
from ..images import read_raw, to_8_bits

_MOST_GREY = 0.1  # share of a drawn mask that is neither black nor white: its soft edges
_PAINT = 3  # grey level up to which a photograph's pixel is black paint, after compression
_THINNEST_STROKE_PX = 5
_SOFT_EDGE = 32  # grey level that a soft brush, or compression, leaves just inside a stroke
_SOFT_EDGE_PX = 8
_ASPECT_TOLERANCE = 0.05


def read_mask(rig: Rig) -> np.ndarray | None:
    """True where the bottom camera sees the world; black and transparent pixels are the robot."""
    if not rig.mask:
        return None
    image = to_8_bits(read_raw(rig.mask))
    height, width = image.shape[:2]
    low, high = rig.band_deg
    stretch = height / width * 360 / (high - low)
    if rig.band_deg == FULL_SPHERE and 1 + _ASPECT_TOLERANCE < stretch < 1.8:  # painted on a frame of a video stream
        image = full_sphere(image)
    elif abs(stretch - 1) > _ASPECT_TOLERANCE:
        raise InputError(f"the mask {rig.mask} is {width} × {height}, not the aspect of the rig's panorama")
    planes = image.reshape(*image.shape[:2], -1)
    opaque = planes[..., 3] > 127 if planes.shape[2] == 4 else np.ones(planes.shape[:2], bool)
    brightness = planes[..., :3].max(-1)
    if not opaque.all() and not brightness[opaque].any():
        keep = ~opaque  # black painted on an empty layer
    elif _is_drawn(brightness[opaque]):
        keep = opaque & (brightness > brightness.max() / 2)
    else:
        keep = opaque & ~_paint(brightness)
        if keep.all():
            raise InputError(f"the mask {rig.mask} is a photograph in which nothing is painted in pure black")
    if not keep.any():
        raise InputError(f"the mask {rig.mask} hides everything: white is what is kept")
    return keep


def _is_drawn(brightness: np.ndarray) -> bool:
    """Black and one other level, as against a photograph."""
    white = int(brightness.max())
    return bool(np.mean((brightness > white / 50) & (brightness < 0.85 * white)) < _MOST_GREY)


def _paint(brightness: np.ndarray) -> np.ndarray:
    """Strokes of pure black. A photograph's own dark parts hold noise, and reach black only in specks."""
    black = (brightness <= _PAINT).view(np.uint8)
    strokes = cv2.morphologyEx(black, cv2.MORPH_OPEN, np.ones((_THINNEST_STROKE_PX,) * 2, np.uint8))
    beside = cv2.dilate(strokes, np.ones((2 * _SOFT_EDGE_PX + 1,) * 2, np.uint8)).view(bool)
    return beside & (brightness <= _SOFT_EDGE)


def mask_on(mask: np.ndarray | None, rig: Rig, grid: Grid) -> np.ndarray:
    """The mask on the output's pixels; one that the robot touches at all is hidden."""
    if mask is None:
        return np.ones((grid.height, grid.width), bool)
    low, high = rig.band_deg
    size = (grid.width, round((high - low) / grid.row_deg))
    first = round((high - grid.band_deg[1]) / grid.row_deg)
    return cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)[first : first + grid.height] > 0.999
