"""From a Kalibr chain to a rig's lenses.

Kalibr was given each circle as an image of its own, cut out and perhaps turned, and its file does not say how.
So the chain is laid over a first guess in every way, and the pictures choose.
"""

import re
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.optimize import least_squares

from ..errors import InputError
from ..geometry.alignment import Matches, pooled
from ..geometry.lens import Lens, project, side_of, unproject
from ..geometry.rig import ASPECT_TOLERANCE, Camera, Rig
from ..geometry.sphere import Grid
from .alignment import fit, rough_rotation
from .kalibr import Chain, PlacedLens, centre_of
from .lens_fit import MAX_DISTORTION
from .matching import Images, coarse_matches

_STITCHING_DISTANCE = 2.5  # metres at which a camera's two lenses, which stand apart, are made to agree
_RAYS = Grid(18, 36).rays().reshape(-1, 3).astype(float)
_MAX_ERROR = 0.02  # in radii, of our model against Kalibr's
_OUTLIER = np.radians(0.5)
_QUARTER_TURN = np.array([[0, 1], [-1, 0]])


def _placements(pixels: np.ndarray, resolution: tuple[int, int], size: tuple[int, int], side: int) -> list[np.ndarray]:
    """Where Kalibr's pixels may lie in the dual fisheye image of this size."""
    width, height = size
    middle = (np.array(resolution) - 1) / 2
    if abs(resolution[0] / resolution[1] * height / width - 1) < ASPECT_TOLERANCE:  # Kalibr saw the whole image
        return [(pixels + 0.5) * width / resolution[0] - 0.5]
    found = []
    for turns, row in product(range(4), (width / 4, height / 2)):  # a black bar may lie below the circles
        turned = (pixels - middle) @ np.linalg.matrix_power(_QUARTER_TURN, turns)
        found.append(turned * (width / 2 / resolution[turns % 2]) + ((side + 0.5) * width / 2 - 0.5, row - 0.5))
    return found


def _fitted(guess: Lens, side: int, rays: np.ndarray, pixels: np.ndarray) -> Lens:
    """Our lens that takes `rays` to `pixels`."""

    def lens_of(values: np.ndarray) -> Lens:
        column, row, radius, roll, pitch, yaw, k1, k2, aspect = values.tolist()
        return Lens((column, row), radius, guess.fov_deg, roll, pitch, yaw, (k1, k2), aspect)

    start = np.array([*guess.centre, guess.radius, guess.roll_deg, 0, 0, 0, 0, 1])
    reach = np.array([*[guess.radius / 2] * 3, 45, 20, 20, *MAX_DISTORTION, 0.1])
    result = least_squares(
        lambda values: (lens_of(values).project(rays, side) - pixels).ravel(),
        start,
        bounds=(start - reach, start + reach),
        x_scale=reach,
        ftol=1e-4,
    )
    if np.sqrt(np.mean(result.fun**2)) > _MAX_ERROR * guess.radius:
        raise InputError("the Kalibr chain does not fit the circles in these images: is it of this rig and mode?")
    return lens_of(result.x)


def _camera(guess: Camera, lenses: tuple[PlacedLens, PlacedLens], up: np.ndarray) -> Camera:
    """`lenses` are the front and the back one. `up` runs along the baseline, in the chain's frame."""
    assert guess.lenses and guess.size
    right, down, forward = lenses[0].rotation.T
    z = guess.up * max((right, -right, down, -down), key=lambda axis: float(axis @ up))
    axes = np.stack([forward, np.cross(z, forward), z])
    found = []
    for side, (start, placed) in enumerate(zip(guess.lenses, lenses, strict=True)):
        rays = _RAYS[side_of(_RAYS) == side]
        points = centre_of(lenses) + _STITCHING_DISTANCE * rays @ axes
        pixels = placed.model.project((points - placed.position) @ placed.rotation)
        if not np.isfinite(pixels).all():
            raise InputError("the Kalibr chain has a lens that does not see a whole half of the sphere")
        options = _placements(pixels, placed.model.resolution, guess.size, side)
        pixels = min(options, key=lambda option: float(np.abs(option - start.project(rays, side)).mean()))
        found.append(_fitted(start, side, rays, pixels))
    return replace(guess, lenses=(found[0], found[1]))


def _through(rays: np.ndarray, before: Camera, after: Camera) -> np.ndarray:
    """The upright rays that the same pixels have under other lenses."""
    assert before.lenses and after.lenses
    upright = (1, before.up, before.up)
    return unproject(after.lenses, project(before.lenses, rays * upright), side_of(rays)) * upright


def with_kalibr_lenses(guess: Rig, chain: Chain, pairs: list[Images]) -> Rig:
    """`guess` has the mounting and rough lenses. The chain's alignment is not kept: a mount seldom stays put."""
    if not (guess.top.lenses and guess.bottom.lenses):
        raise InputError("a Kalibr chain describes fisheye lenses, and these images are stitched panoramas")
    matches = pooled(coarse_matches(guess, pair) for pair in pairs)
    if len(matches.top) < 3:
        raise InputError("the views have too little texture in common to tell which of Kalibr's cameras is which")
    scored = []
    faults = []
    for top, bottom in _orders(chain):
        up = centre_of(top) - centre_of(bottom)
        try:
            tops = [_camera(guess.top, lenses, up) for lenses in (top, top[::-1])]
            bottoms = [_camera(guess.bottom, lenses, up) for lenses in (bottom, bottom[::-1])]
        except InputError as error:
            faults.append(error)
            continue
        for cameras in product(tops, bottoms):
            seen = Matches(*map(_through, matches, (guess.top, guess.bottom), cameras))
            alignment = fit(seen, rough_rotation(seen), _OUTLIER).alignment
            scored.append((alignment.error_deg(seen), replace(guess, top=cameras[0], bottom=cameras[1])))
    if not scored:
        raise faults[0]
    return min(scored, key=lambda entry: entry[0])[1]


def _orders(chain: Chain) -> list[Chain]:
    """Top camera first: by the topics' names, or else both ways."""
    both = [chain, Chain(chain.second, chain.first)]
    named = [order for order in both if all(re.search("top|upper", lens.model.rostopic) for lens in order.first)]
    return named or both
