"""How the top camera sits relative to the bottom one, and what that makes of a match."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from .rig import Rig

UP = (0.0, 0.0, 1.0)


class Matches(NamedTuple):
    """N × 3 unit rays to the same points, each in its own camera's upright frame."""

    top: np.ndarray
    bottom: np.ndarray


def pooled(parts: Iterable[Matches]) -> Matches:
    return Matches(*(np.concatenate(rays) for rays in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Alignment:
    """The top camera's roll, pitch and yaw, and the direction towards it, in the bottom camera's upright frame.

    It is either the rig's fixed alignment, or one pair's pose: that plus the motion between the two exposures.
    """

    rotation_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)
    direction: tuple[float, float, float] = UP
    length: float = 1.0  # of the baseline, as a multiple of the rig's

    @classmethod
    def of(cls, rig: Rig) -> "Alignment | None":
        if rig.rotation_deg is None:
            return None
        return cls(_triple(rig.rotation_deg), _unit(rig.baseline_direction))

    @classmethod
    def from_rotation(cls, rotation: Rotation, direction: np.ndarray | tuple[float, ...] = UP) -> "Alignment":
        return cls(_triple(rotation.as_euler("xyz", degrees=True)), _unit(direction))

    def applied_to(self, rig: Rig) -> Rig:
        return replace(rig, rotation_deg=self.rotation_deg, baseline_direction=self.direction)

    @cached_property
    def rotation(self) -> Rotation:
        return Rotation.from_euler("xyz", self.rotation_deg, degrees=True)

    @cached_property
    def matrix(self) -> np.ndarray:
        """Turns the top camera's rays into the bottom one's frame."""
        return self.rotation.as_matrix()

    @property
    def tilt_deg(self) -> float:
        return float(np.degrees(np.arccos(np.clip(self.matrix[2, 2], -1, 1))))

    @property
    def lean_deg(self) -> float:
        return float(np.degrees(np.arctan2(np.hypot(*self.direction[:2]), self.direction[2])))

    @property
    def slope(self) -> np.ndarray:
        """The baseline's x and y per unit of height. Motion between the exposures adds to it linearly."""
        return np.divide(self.direction[:2], self.direction[2])

    def degrees_from(self, other: "Alignment") -> float:
        return float(np.degrees(np.linalg.norm(rotation_vector(self.matrix @ other.matrix.T))))

    def offsets(self, matches: Matches) -> tuple[np.ndarray, np.ndarray]:
        """Per match, in radians: the error across the epipolar line, and the disparity along it."""
        top = matches.top @ self.matrix.T
        normal = np.cross(np.array(self.direction), matches.bottom)
        across = (top * normal).sum(1) / (np.linalg.norm(normal, axis=1) + 1e-9)
        return np.arcsin(across.clip(-1, 1)), self._latitude(matches.bottom) - self._latitude(top)

    def inverse_ranges(self, matches: Matches) -> np.ndarray:
        """Per match, the rig's baseline over the range from the bottom camera."""
        top = self._latitude(matches.top @ self.matrix.T)
        return np.sin(self._latitude(matches.bottom) - top) / (self.length * np.cos(top))

    def error_deg(self, matches: Matches) -> float:
        """The median epipolar error."""
        return float(np.degrees(np.median(np.abs(self.offsets(matches)[0]))))

    def _latitude(self, rays: np.ndarray) -> np.ndarray:
        """Elevation about the baseline."""
        return np.arcsin((rays @ self.direction).clip(-1, 1))


def rotation_matrix(vector: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(vector)[0]  # a tenth of the time that SciPy takes


def rotation_vector(matrix: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(matrix)[0][:, 0]


def _triple(values: np.ndarray | tuple[float, ...]) -> tuple[float, float, float]:
    x, y, z = (round(float(value), 6) + 0.0 for value in values)
    return x, y, z


def _unit(vector: np.ndarray | tuple[float, ...]) -> tuple[float, float, float]:
    return _triple(np.divide(vector, np.linalg.norm(vector)))
