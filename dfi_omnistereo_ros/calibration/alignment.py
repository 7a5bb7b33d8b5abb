"""Fitting the cameras' alignment to matched directions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.alignment import UP, Alignment, Matches, rotation_matrix, rotation_vector

_LEAN_PRIOR = np.radians(10)  # how far a baseline is expected to lean; it matters only where nothing is near
_SIGNIFICANT = 4.0  # standard deviations


class Fit(NamedTuple):
    alignment: Alignment
    inliers: Matches
    covariance: np.ndarray  # 5 × 5: of a small rotation in radians, and of the baseline's slope
    scale: float  # radians; about the error of an outlier

    @property
    def std_deg(self) -> float:
        """The standard deviation of the rotation about its worst axis."""
        return _largest_std_deg(self.covariance[:3, :3])

    @property
    def lean_std_deg(self) -> float:
        return _largest_std_deg(self.covariance[3:, 3:])

    def difference(self, rotation: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """By how much this fit differs from another pose, in the terms of `covariance`."""
        return np.concatenate([rotation_vector(self.alignment.matrix @ rotation.T), self.alignment.slope - slope])


def _largest_std_deg(covariance: np.ndarray) -> float:
    return float(np.degrees(np.linalg.eigvalsh(covariance)[-1] ** 0.5))


def robust_weights(errors: np.ndarray, scale: float, widening: float) -> np.ndarray:
    """Geman-McClure weights over the errors' own variance, as a weighted least-squares step needs them.

    Errors beyond about `scale` × `widening` count as outliers.
    """
    spread = max(1.5 * float(np.median(errors)), scale / 20)
    width = min(2 * spread, scale * widening)
    return 1 / ((1 + (errors / width) ** 2) * min(spread, width)) ** 2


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
    rotation = start.matrix
    baseline = np.array(start.direction) / np.linalg.norm(start.direction)
    prior = np.diag([1e-6] * 3 + [_LEAN_PRIOR**-2 if lean else 1e18] * 2)
    for step in range(steps):
        top = matches.top @ rotation.T
        normal = np.cross(baseline, matches.bottom)  # of the epipolar plane
        length = np.sqrt((normal * normal).sum(1, keepdims=True)) + 1e-9
        normal /= length
        error = (top * normal).sum(1)
        tangents = _tangents(baseline)
        jacobian = np.hstack([np.cross(top, normal), np.cross(matches.bottom, top) @ tangents / length])
        weighted = jacobian.T * robust_weights(np.abs(error), scale, 1.5 ** max(2 * steps // 3 - step, 0))
        information = weighted @ jacobian + prior
        gradient = weighted @ error
        gradient[3:] -= lean * tangents[2] / _LEAN_PRIOR**2
        change = -np.linalg.solve(information, gradient)
        rotation = rotation_matrix(change[:3]) @ rotation
        baseline = baseline + tangents @ change[3:]
        baseline *= np.copysign(1 / np.linalg.norm(baseline), baseline[2])  # the error does not tell up from down
    to_slope = np.eye(5)
    height = max(baseline[2], 1e-3)
    to_slope[3:, 3:] = (tangents[:2] - np.outer(baseline[:2] / height, tangents[2])) / height
    good = np.abs(error) < scale
    return Fit(
        Alignment.from_rotation(Rotation.from_matrix(rotation), (*baseline[:2], height)),
        Matches(matches.top[good], matches.bottom[good]),
        to_slope @ np.linalg.inv(information) @ to_slope.T,
        scale,
    )


def _tangents(direction: np.ndarray) -> np.ndarray:
    """3 × 2: where the x and y axes go in the shortest rotation from straight up to `direction`."""
    x, y, z = direction
    return np.array([[1 - x * x / (1 + z), -x * y / (1 + z)], [-x * y / (1 + z), 1 - y * y / (1 + z)], [-x, -y]])


def simplest_fit(matches: Matches, start: Alignment, scale: float, frames: int = 1) -> Fit:
    """As `fit`, without any correction that the matches do not demand: an aligned rig is left untouched.

    A still rig repeats its errors in all `frames`, so their number does not make a correction more certain.
    """
    significant = _SIGNIFICANT * frames**0.5
    best = fit(matches, start, scale)
    if best.alignment.lean_deg >= max(significant * best.lean_std_deg, 0.2):
        return best
    upright = fit(matches, replace(best.alignment, direction=UP), scale, lean=False, steps=10)
    turns = upright.alignment.degrees_from(Alignment()) >= max(min(significant * upright.std_deg, 0.1), 0.02)
    return Fit(upright.alignment if turns else Alignment(), upright.inliers, best.covariance, scale)
