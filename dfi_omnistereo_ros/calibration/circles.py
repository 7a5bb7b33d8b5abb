"""A first guess at a dual fisheye camera's lenses, from its images alone."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ..geometry.lens import Lens, Lenses
from ..geometry.rig import Camera
from ..geometry.sphere import direction

QUARTER_TURNS = (0.0, 90.0, 180.0, -90.0)
_WIDTH = 640  # of the image in which the circles are found
_DARK = 24  # grey level
_LIT = 60  # grey level. All above it count alike, so that a lamp's edge is no stronger than the circle's
_BEARINGS = np.linspace(0, 2 * np.pi, 180, endpoint=False)
_EDGE_PX = 2.0  # half the width of a circle's edge


def is_dual_fisheye(image: np.ndarray) -> bool:
    """Whether a grey or colour image has two lit discs side by side on black, centred or with a bar below them."""
    stride = max(1, image.shape[1] // 128)
    lit = np.atleast_3d(image[stride // 2 :: stride, stride // 2 :: stride]).mean(-1) > _DARK
    height, width = lit.shape
    radius = width / 4
    if height < 1.8 * radius:
        return False
    across = (np.arange(width) + 0.5) % (2 * radius) / radius - 1
    for centre in (height / 2, radius):
        down = (np.arange(height)[:, None] + 0.5 - centre) / radius
        distance = np.hypot(across, down)
        outside = (distance > 1.1) & (abs(down) < 0.85)
        caps = (distance < 0.9) & (abs(down) > 0.55)  # a night panorama is as dark here as beside them
        if lit[outside].mean() < 0.03 and lit[caps].mean() > 0.25:
            return True
    return False


def _grey(images: list[np.ndarray]) -> np.ndarray:
    """The brightest that each pixel is in any of the images."""
    height, width = images[0].shape[:2]
    size = (_WIDTH, round(height * _WIDTH / width))
    small = [cv2.resize(image, size, interpolation=cv2.INTER_AREA).max(-1) for image in images]
    return np.max(small, axis=0).astype(np.float32)


def _edge_strength(lit: np.ndarray, circles: np.ndarray) -> np.ndarray:
    """For … × 3 (column, row, radius): how much brighter it is just inside than just outside."""
    column, row, radius = np.moveaxis(circles, -1, 0)[..., None]
    inside, outside = (
        map_coordinates(lit, [row + r * np.sin(_BEARINGS), column + r * np.cos(_BEARINGS)], order=1, mode="nearest")
        for r in (radius - _EDGE_PX, radius + _EDGE_PX)
    )
    return (inside - outside).mean(-1)


def _circle(half: np.ndarray) -> np.ndarray:
    """(column, row, radius) in one half of the image. It may reach past the edges, or have a bar below it."""
    from scipy.optimize import minimize  # slow to import, and the node needs only `is_dual_fisheye`

    lit = cv2.GaussianBlur(np.sqrt(half.clip(max=_LIT)), (0, 0), 1.5)
    nominal = half.shape[1] / 2
    columns = nominal + np.arange(-12, 13, 4)
    rows = np.arange(min(nominal, len(half) / 2) - 12, len(half) / 2 + 13, 4)
    radii = np.arange(0.8 * nominal, 1.12 * nominal, 3)
    candidates = np.array(list(product(columns, rows, radii)))
    start = candidates[_edge_strength(lit, candidates).argmax()]
    simplex = {"initial_simplex": np.vstack([start, start + 2 * np.eye(3)]), "xatol": 0.05}
    return minimize(lambda circle: -_edge_strength(lit, circle), start, method="Nelder-Mead", options=simplex).x


def _seam_agreement(grey: np.ndarray, lenses: Lenses) -> float:
    """Both lenses see the ring at right angles to their axis."""
    ring = np.roll(direction(np.zeros(1), _BEARINGS), 1, axis=-1)
    seen = []
    for side, lens in enumerate(lenses):
        levels = np.log1p(map_coordinates(grey, lens.project(ring, side).T[::-1], order=1, mode="nearest"))
        seen.append(levels - np.mean([np.roll(levels, shift) for shift in range(-10, 11)], axis=0))
    return float(seen[0] @ seen[1])


def find_lenses(images: list[np.ndarray]) -> Camera:
    """Equidistant lenses whose halves join up. Which way is up, one camera cannot tell: see `rolled`."""
    grey = _grey(images)
    lenses = []
    for left, half in zip((0, _WIDTH // 2), np.hsplit(grey, 2), strict=True):
        column, row, radius = _circle(half).tolist()
        lenses.append(Lens((left + column, row), radius))
    front, back = lenses
    smooth = cv2.GaussianBlur(grey, (0, 0), 2)
    backs = [replace(back, roll_deg=roll) for roll in QUARTER_TURNS]
    back = max(backs, key=lambda candidate: _seam_agreement(smooth, (front, candidate)))
    height, width = images[0].shape[:2]
    return Camera(lenses=(front.scaled(width / _WIDTH), back.scaled(width / _WIDTH)), size=(width, height))


def rolled(camera: Camera, degrees: float) -> Camera:
    """The same lenses, with "up" turned about their common axis."""
    assert camera.lenses
    front, back = (
        replace(lens, roll_deg=(lens.roll_deg + sign * degrees + 180) % 360 - 180)
        for lens, sign in zip(camera.lenses, (1, -1), strict=True)
    )
    return replace(camera, lenses=(front, back))
