"""The mask that hides the robot from the bottom camera."""

import cv2
import numpy as np

from ..errors import InputError
from ..geometry.rig import Rig
from ..geometry.sphere import FULL_SPHERE, Grid
from ..images import read_raw, to_8_bits


def read_mask(rig: Rig) -> np.ndarray | None:
    """True where the bottom camera sees the world; black and transparent pixels are the robot."""
    if not rig.mask:
        return None
    image = to_8_bits(read_raw(rig.mask))
    planes = image.reshape(*image.shape[:2], -1)
    brightness = planes[..., :3].max(-1)
    keep = brightness > brightness.max() / 2
    if planes.shape[2] == 4:
        opaque = planes[..., 3] > 127
        keep = keep & opaque if brightness[opaque].any() else ~opaque  # black painted on an empty layer
    low, high = rig.elevation_deg or FULL_SPHERE
    if abs(keep.shape[0] / keep.shape[1] * 360 / (high - low) - 1) > 0.05:
        raise InputError(
            f"the mask {rig.mask} is {keep.shape[1]} × {keep.shape[0]}, not the aspect of the rig's panorama"
        )
    if not keep.any():
        raise InputError(f"the mask {rig.mask} hides everything: white is what is kept")
    return keep


def mask_on(mask: np.ndarray | None, rig: Rig, grid: Grid) -> np.ndarray:
    """The mask on the output's pixels; one that the robot touches at all is hidden."""
    if mask is None:
        return np.ones((grid.height, grid.width), bool)
    low, high = rig.elevation_deg or FULL_SPHERE
    size, first = (grid.width, round((high - low) / grid.row_deg)), round((high - grid.band_deg[1]) / grid.row_deg)
    return cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)[first : first + grid.height] > 0.999
