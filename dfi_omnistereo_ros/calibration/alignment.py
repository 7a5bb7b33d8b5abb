"""Fitting the cameras' alignment to matched directions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.alignment import UP, Alignment, Matches

_DIRECTION_PRIOR = np.radians(5)  # how far a baseline is expected to lean
_SIGNIFICANT = 4.0  # standard deviations


class Fit(NamedTuple):
    alignment: Alignment
    inliers: Matches
    std_deg: float  # standard deviation of the rotation about its worst axis
    lean_std_deg: float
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
    std, lean_std = (
        np.degrees(np.linalg.eigvalsh(part)[-1] ** 0.5) for part in (covariance[:3, :3], covariance[3:, 3:])
    )
    alignment = Alignment.from_rotation(Rotation.from_matrix(rotation), baseline)
    return Fit(alignment, Matches(matches.top[good], matches.bottom[good]), float(std), float(lean_std), scale)


def simplest_fit(matches: Matches, start: Alignment, scale: float, frames: int = 1) -> Fit:
    """As `fit`, without any correction that the matches do not demand: an aligned rig is left untouched.

    A still rig repeats its errors in all `frames`, so their number does not make a correction more certain.
    """
    significant = _SIGNIFICANT * frames**0.5
    best = fit(matches, start, scale)
    if best.alignment.lean_deg < max(significant * best.lean_std_deg, 0.2):
        upright = fit(matches, replace(best.alignment, direction=UP), scale, lean=False, steps=10)
        best = upright._replace(std_deg=best.std_deg)
        if best.alignment.degrees_from(Alignment()) < max(min(significant * upright.std_deg, 0.1), 0.02):
            return best._replace(alignment=Alignment())
    return best
