"""How the cameras sit relative to each other, and fitting that to matched directions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.rig import Rig
from ..geometry.sphere import angles

UP = (0.0, 0.0, 1.0)
_DIRECTION_PRIOR = np.radians(5)  # how far a baseline is expected to lean
_SIGNIFICANT = 4.0  # standard deviations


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


class Fit(NamedTuple):
    alignment: Alignment
    inliers: Matches
    doubt_deg: float  # standard deviation of the rotation about its worst axis
    lean_doubt_deg: float
    scale: float  # radians; about the error of an outlier


def rough_rotation(matches: Matches) -> Alignment:
    """RANSAC over any rotation, taking parallax for noise: good to a few degrees."""
    pairs = np.random.default_rng(0).integers(len(matches.top), size=(2, 300))

    def bases(rays: np.ndarray) -> np.ndarray:
        first, second = rays[pairs]
        axes = np.stack([first + second, first - second, np.cross(first, second)], axis=1)
        return axes / (np.linalg.norm(axes, axis=2, keepdims=True) + 1e-12)

    rotations = bases(matches.bottom).transpose(0, 2, 1) @ bases(matches.top)
    agree = (matches.bottom @ rotations * matches.top).sum(-1) > np.cos(np.radians(10))
    best = agree[agree.sum(1).argmax()]
    if best.sum() < 3:
        return Alignment()
    return Alignment.from_rotation(Rotation.align_vectors(matches.bottom[best], matches.top[best])[0])


def fit(matches: Matches, start: Alignment, scale: float, lean: bool = True, steps: int = 25) -> Fit:
    """Robust Gauss-Newton on the epipolar error. Errors beyond about `scale` radians count as outliers.

    Without `lean` the baseline's direction is held. The robust scale starts wide and shrinks, to escape local minima.
    """
    rotation, baseline = start.rotation.as_matrix(), np.array(start.direction) / np.linalg.norm(start.direction)
    prior = np.diag([1e-6] * 3 + [_DIRECTION_PRIOR**-2 if lean else 1e18] * 2)
    for step in range(steps):
        top = matches.top @ rotation.T
        normal = np.cross(baseline, matches.bottom)  # of the epipolar plane
        length = np.linalg.norm(normal, axis=1, keepdims=True) + 1e-9
        error = (top * normal / length).sum(1)
        jacobian = np.hstack([np.cross(top, normal), np.cross(matches.bottom, top)[:, :2]]) / length
        spread = max(1.5 * float(np.median(np.abs(error))), scale / 20)
        width = min(2 * spread, scale * 1.5 ** max(steps - 8 - step, 0))
        weights = 1 / (1 + (error / width) ** 2) ** 2
        information = (jacobian.T * weights) @ jacobian / min(spread, width) ** 2 + prior
        pull = np.r_[0, 0, 0, baseline[:2] * lean / _DIRECTION_PRIOR**2]
        change = -np.linalg.solve(information, (jacobian.T * weights) @ error / min(spread, width) ** 2 + pull)
        rotation = Rotation.from_rotvec(change[:3]).as_matrix() @ rotation
        baseline = baseline + np.r_[change[3:], 0]
        baseline /= np.linalg.norm(baseline)
    covariance, good = np.linalg.inv(information), np.abs(error) < 2 * scale
    doubt, lean_doubt = (
        np.degrees(np.linalg.eigvalsh(part)[-1] ** 0.5) for part in (covariance[:3, :3], covariance[3:, 3:])
    )
    alignment = Alignment.from_rotation(Rotation.from_matrix(rotation), baseline)
    return Fit(alignment, Matches(matches.top[good], matches.bottom[good]), float(doubt), float(lean_doubt), scale)


def simplest_fit(matches: Matches, start: Alignment, scale: float, frames: int = 1) -> Fit:
    """As `fit`, without any correction that the matches do not demand: an aligned rig is left untouched.

    A still rig repeats its errors in all `frames`, so their number does not make a correction more certain.
    """
    significant = _SIGNIFICANT * frames**0.5
    best = fit(matches, start, scale)
    if best.alignment.lean_deg < max(significant * best.lean_doubt_deg, 0.2):
        upright = fit(matches, replace(best.alignment, direction=UP), scale, lean=False, steps=10)
        best = upright._replace(doubt_deg=best.doubt_deg)
        if best.alignment.degrees_from(Alignment()) < max(min(significant * upright.doubt_deg, 0.1), 0.02):
            return best._replace(alignment=Alignment())
    return best
