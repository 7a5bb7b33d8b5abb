"""Dual fisheye images, made from panoramas."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros import Lens
from dfi_omnistereo_ros.geometry.lens import project, side_of, unproject
from dfi_omnistereo_ros.geometry.sphere import Grid

SIDEWAYS_LENSES = (Lens((259.5, 259.5), 256, 190, 90), Lens((779.5, 259.5), 256, 190, -90))
# As real ones are: off centre, not equidistant, and not quite back to back.
REAL_LENSES = (
    Lens((261, 257), 252, 194, 90, distortion=(-0.07, 0.005)),
    Lens((778, 262), 253, 194, -89.4, 0.5, -0.7, distortion=(-0.07, 0.005)),
)


@cache
def _places(lenses, side, shape):
    pixels = np.dstack(np.indices((side, 2 * side))[::-1]).astype(float)
    halves = list(zip(lenses, np.hsplit(pixels, 2), strict=True))
    rays = np.hstack([lens.unproject(half, number) for number, (lens, half) in enumerate(halves)])
    lit = np.hstack([np.linalg.norm(half - lens.centre, axis=-1) < lens.radius for lens, half in halves])
    return *Grid(*shape).pixel(rays.astype(np.float32)), lit


def as_dual_fisheye(panorama, lenses=SIDEWAYS_LENSES, side=520):
    """Two squares of `side` pixels."""
    rows, columns, lit = _places(lenses, side, panorama.shape[:2])
    return cv2.remap(panorama, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP) * lit[..., None]


def lens_error_deg(found, true):
    """The mean angle between the rays that two pairs of lenses give the same pixels, at the best rotation."""
    rays = Grid(12, 48, (-60, 60)).rays().reshape(-1, 3).astype(float)
    seen = unproject(found, project(true, rays), side_of(rays))
    return np.degrees(np.linalg.norm(Rotation.align_vectors(rays, seen)[0].apply(seen) - rays, axis=1).mean())
