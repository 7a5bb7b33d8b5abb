"""One fisheye lens of a dual fisheye camera: where a direction falls in the image, and back."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InputError
from ..files import STRICT

FRONT = 0
BACK = 1
_FACING = (np.eye(3), np.diag([-1.0, -1.0, 1.0]))  # each lens's nominal axes in the camera's frame
_TABLE = np.linspace(0, 1.1, 2048)  # angles from the axis, as shares of the angle at the circle's edge


@lru_cache(32)  # a fit asks for the same few again and again
def _turn(*angles_deg: float) -> np.ndarray:
    return Rotation.from_euler("xyz", angles_deg, degrees=True).as_matrix()


@dataclass(frozen=True)
class Lens:
    """One circle of a dual fisheye image.

    A ray at the share t of half of `fov_deg` from the axis falls at t · (1 + k1 · (t² − 1) + k2 · (t⁴ − 1)) radii
    from the centre: Kannala and Brandt's model, scaled so that the distortion leaves the circle's edge in place.
    """

    __pydantic_config__ = STRICT
    centre: tuple[float, float]  # column and row, pixels
    radius: float  # pixels
    fov_deg: float = 190.0  # across the circle
    roll_deg: float = 0.0  # how far the scene's "up" is turned clockwise in the image
    pitch_deg: float = 0.0  # how far the lens looks down
    yaw_deg: float = 0.0  # how far it looks to its left
    distortion: tuple[float, float] = (0.0, 0.0)  # k1 and k2; zero is equidistant
    aspect: float = 1.0  # the circle's height over its width

    def __post_init__(self) -> None:
        if self.radius < 16 or not 180 <= self.fov_deg <= 270:
            raise InputError("a lens needs a radius of at least 16 pixels and a fov_deg from 180 to 270")
        if not 0.5 <= self.aspect <= 2:
            raise InputError(f"a lens's aspect must be from 0.5 to 2, not {self.aspect}")
        if (np.diff(self._radii(_TABLE[_TABLE * self.fov_deg <= 180])) <= 0).any():
            raise InputError(f"a lens's distortion of {self.distortion} folds the image over")

    def _radii(self, share: np.ndarray) -> np.ndarray:
        k1, k2 = self.distortion
        square = share * share
        return share * (1 + k1 * (square - 1) + k2 * (square * square - 1))

    def axes(self, side: int) -> np.ndarray:
        """Columns: the lens's forward, the image's left and the image's up, in the camera's frame."""
        return _FACING[side] @ _turn(-self.roll_deg, self.pitch_deg, self.yaw_deg)

    def project(self, rays: np.ndarray, side: int) -> np.ndarray:
        """… × 3 directions in the camera's frame → … × 2 (column, row). `side` is FRONT or BACK."""
        forward, left, up = np.moveaxis(rays @ self.axes(side).astype(rays.dtype), -1, 0)
        across = np.hypot(left, up)
        share = np.degrees(np.arctan2(across, forward)) * (2 / self.fov_deg)
        scale = self.radius * self._radii(share) / (across + 1e-12)
        return np.stack([self.centre[0] - scale * left, self.centre[1] - scale * up * self.aspect], axis=-1)

    def unproject(self, pixels: np.ndarray, side: int) -> np.ndarray:
        """… × 2 (column, row) → … × 3 unit directions in the camera's frame."""
        left = (self.centre[0] - pixels[..., 0]) / self.radius
        up = (self.centre[1] - pixels[..., 1]) / (self.radius * self.aspect)
        radii = np.sqrt(left * left + up * up)
        share = np.interp(radii, np.maximum.accumulate(self._radii(_TABLE)), _TABLE)
        angle = share * np.radians(self.fov_deg / 2)
        scale = np.sin(angle) / (radii + 1e-12)
        return np.stack([np.cos(angle), scale * left, scale * up], axis=-1) @ self.axes(side).T

    def scaled(self, factor: float) -> "Lens":
        """The same lens in an image that is `factor` times as large."""
        column, row = ((value + 0.5) * factor - 0.5 for value in self.centre)
        return replace(self, centre=(column, row), radius=self.radius * factor)


Lenses = tuple[Lens, Lens]  # front and back


def side_of(rays: np.ndarray) -> np.ndarray:
    """The lens that sees each direction."""
    return np.where(rays[..., 0] >= 0, FRONT, BACK)


def project(lenses: Lenses, rays: np.ndarray, sides: np.ndarray | None = None) -> np.ndarray:
    """… × 3 directions → … × 2 (column, row), each in the circle `sides`, or else in the one that faces it."""
    sides = side_of(rays) if sides is None else sides
    pixels = np.empty((*sides.shape, 2), rays.dtype)
    for side, lens in enumerate(lenses):
        pixels[sides == side] = lens.project(rays[sides == side], side)
    return pixels


def unproject(lenses: Lenses, pixels: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """N × 2 (column, row), each in the circle `sides` → N × 3 unit directions."""
    rays = np.empty((len(pixels), 3))
    for side, lens in enumerate(lenses):
        chosen = np.flatnonzero(sides == side)
        rays[chosen] = lens.unproject(pixels.take(chosen, axis=0), side)
    return rays
