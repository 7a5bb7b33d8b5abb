"""How the cameras sit relative to each other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from .rig import Rig
from .sphere import angles

UP = (0.0, 0.0, 1.0)


class Matches(NamedTuple):
    """N × 3 unit rays to the same points, each in its own camera's upright frame."""

    top: np.ndarray
    bottom: np.ndarray


def pooled(parts: Iterable[Matches]) -> Matches:
    return Matches(*(np.concatenate(rays) for rays in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Alignment:
    """The top camera's roll, pitch and yaw, and the direction towards it, in the bottom camera's upright frame."""

    rotation_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)
    direction: tuple[float, float, float] = UP

    @classmethod
    def of(cls, rig: Rig) -> "Alignment | None":
        return None if rig.rotation_deg is None else cls(_triple(rig.rotation_deg), _triple(rig.baseline_direction))

    @classmethod
    def from_rotation(cls, rotation: Rotation, direction: np.ndarray | tuple[float, ...] = UP) -> "Alignment":
        unit = np.divide(direction, np.linalg.norm(direction))
        return cls(_triple(rotation.as_euler("xyz", degrees=True)), _triple(unit))

    def applied_to(self, rig: Rig) -> Rig:
        return replace(rig, rotation_deg=self.rotation_deg, baseline_direction=self.direction)

    @cached_property
    def rotation(self) -> Rotation:
        return Rotation.from_euler("xyz", self.rotation_deg, degrees=True)

    @property
    def tilt_deg(self) -> float:
        return float(np.degrees(np.arccos(np.clip(self.rotation.as_matrix()[2, 2], -1, 1))))

    @property
    def lean_deg(self) -> float:
        return float(np.degrees(np.arctan2(np.hypot(*self.direction[:2]), self.direction[2])))

    @cached_property
    def frames(self) -> tuple[np.ndarray, np.ndarray]:
        """Matrices from the rectified frame, whose z is the baseline, to the top and the bottom camera's."""
        axis = np.cross(UP, self.direction)
        level = Rotation.from_rotvec(axis / (np.linalg.norm(axis) + 1e-30) * np.radians(self.lean_deg))
        return (self.rotation.inv() * level).as_matrix(), level.as_matrix()

    def degrees_from(self, other: "Alignment") -> float:
        return float(np.degrees((self.rotation.inv() * other.rotation).magnitude()))

    def offsets(self, matches: Matches) -> tuple[np.ndarray, np.ndarray]:
        """Per match, in radians: the error across the epipolar line, and the disparity along it."""
        (top_elevation, top_azimuth), (elevation, azimuth) = (
            angles(rays @ frame) for rays, frame in zip(matches, self.frames, strict=True)
        )
        across = ((top_azimuth - azimuth + np.pi) % (2 * np.pi) - np.pi) * np.cos(elevation)
        return across, elevation - top_elevation

    def error_deg(self, matches: Matches) -> float:
        """The median epipolar error."""
        return float(np.degrees(np.median(np.abs(self.offsets(matches)[0]))))


def _triple(values: np.ndarray | tuple[float, ...]) -> tuple[float, float, float]:
    x, y, z = (round(float(value), 6) + 0.0 for value in values)
    return x, y, z


