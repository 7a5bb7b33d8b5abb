"""Dual fisheye images, made from panoramas."""

import cv2
import numpy as np

from dfi_omnistereo_ros import Lens
from dfi_omnistereo_ros.geometry.sphere import Grid

SIDEWAYS_LENSES = (Lens((259.5, 259.5), 256, 190, 90), Lens((779.5, 259.5), 256, 190, -90))


def as_dual_fisheye(panorama, lenses=SIDEWAYS_LENSES, side=520):
    """Two squares of `side` pixels."""
    pixels = np.dstack(np.indices((side, 2 * side))[::-1]).astype(float)
    halves = []
    for number, (lens, half) in enumerate(zip(lenses, np.hsplit(pixels, 2), strict=True)):
        rows, columns = Grid(*panorama.shape[:2]).pixel(lens.unproject(half, number).astype(np.float32))
        image = cv2.remap(panorama, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
        halves.append(image * (np.linalg.norm(half - lens.centre, axis=-1) < lens.radius)[..., None])
    return np.hstack(halves)
