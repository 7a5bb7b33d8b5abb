"""Fitting fisheye lenses to matched directions: each one's centre, focal length, distortion and pose."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ..geometry.alignment import UP, Alignment, Matches, pooled, rotation_matrix
from ..geometry.lens import BACK, FRONT, Lens, project, side_of, unproject
from ..geometry.rig import Camera, Rig
from .seams import Seam

# How far each parameter is expected to lie from the first guess: the centre's column and row and the radius, all in
# radii; k1 and k2; the aspect; and roll, pitch and yaw in degrees.
_LENS_PRIOR = np.array([0.03, 0.03, 0.05, 0.08, 0.02, 0.01, 1.5, 1.5, 1.5])
_TWIN_PRIOR = np.array([0.005, 0.005, 0.003, 0.002])  # between a camera's two lenses: radius, k1, k2, aspect
_SHAPE = slice(2, 6)
_POSE = slice(6, 9)
MAX_DISTORTION = np.array([0.25, 0.15])  # within these no lens folds its image over
_PAIR_STEP = np.radians([5, 5, 5, 10, 10])  # how far one fit may move a pair's rotation and its baseline's slope
_SEAM_STD = np.radians(0.3)  # the two lenses stand a centimetre or two apart, so near things do not join up
_STEP = 1e-3  # radians
_MAX_EVALUATIONS = 12
_LEAST_GAIN = 1e-3  # share of the cost, below which a step ends the fit


class _Evaluation(NamedTuple):
    rays: np.ndarray  # of the matches, upright
    magnification: np.ndarray | float  # of angles across each one's epipolar line, against the current lenses
    seam_gaps: np.ndarray  # radians
    unlikeness: np.ndarray  # of the two lenses, in standard deviations


class _CameraModel:
    """One camera's matches as its lenses change. Parameters are in units of their prior; a stitched camera has none."""

    def __init__(self, guess: Camera, current: Camera, rays: np.ndarray, seam: Seam):
        self._guess = guess
        self._seam = seam
        self._upright = np.array([1, current.up, current.up])
        self._rays = rays
        self.start = np.zeros(0)
        self.evaluate = lru_cache(2)(self._evaluate)  # a finite difference changes one camera at most
        if guess.lenses and current.lenses:
            self._sides = side_of(rays)
            self._pixels = project(current.lenses, rays * self._upright)
            sideways = np.cross(np.array(UP), rays) * self._upright
            aside = rays * self._upright + _STEP * sideways / np.linalg.norm(sideways, axis=1, keepdims=True)
            self._pixels_aside = project(current.lenses, aside, self._sides)
            front, back = (_change(*pair) / _LENS_PRIOR for pair in zip(guess.lenses, current.lenses, strict=True))
            self.start = np.r_[front[: _POSE.start], back]  # the front lens's pose defines the camera's frame

    def camera(self, parameters: np.ndarray) -> Camera:
        if not self._guess.lenses:
            return self._guess
        changes = np.insert(parameters, _POSE.start, np.zeros(3)).reshape(2, -1) * _LENS_PRIOR
        front, back = map(_changed, self._guess.lenses, changes)
        return replace(self._guess, lenses=(front, back))

    def _evaluate(self, parameters: tuple[float, ...]) -> _Evaluation:
        if not (lenses := self.camera(np.array(parameters)).lenses):
            return _Evaluation(self._rays, 1.0, np.zeros(0), np.zeros(0))
        front, back = lenses
        rays, aside = (unproject(lenses, pixels, self._sides) for pixels in (self._pixels, self._pixels_aside))
        gaps = front.unproject(self._seam.front, FRONT) - back.unproject(self._seam.back, BACK)
        unlike = _change(front, replace(back, radius=back.radius * front.fov_deg / back.fov_deg))[_SHAPE]
        magnification = np.linalg.norm(aside - rays, axis=1) / _STEP
        return _Evaluation(rays * self._upright, magnification, gaps.ravel(), unlike / _TWIN_PRIOR)


def _values(lens: Lens) -> np.ndarray:
    pose = (lens.roll_deg, lens.pitch_deg, lens.yaw_deg)
    return np.array([*lens.centre, lens.radius, *lens.distortion, lens.aspect, *pose])


def _units(lens: Lens) -> np.ndarray:
    return np.array([lens.radius] * 3 + [1] * 6)


def _change(before: Lens, after: Lens) -> np.ndarray:
    """In the order of `_LENS_PRIOR`."""
    return (_values(after) - _values(before)) / _units(before)


def _changed(lens: Lens, change: np.ndarray) -> Lens:
    column, row, radius, *distortion, aspect, roll, pitch, yaw = (_values(lens) + change * _units(lens)).tolist()
    k1, k2 = np.clip(distortion, -MAX_DISTORTION, MAX_DISTORTION).tolist()
    return Lens((column, row), max(radius, 16), lens.fov_deg, roll, pitch, yaw, (k1, k2), aspect)


def averaged(cameras: list[Camera]) -> Camera:
    """The mean of several fits of one camera."""
    last = cameras[-1]
    if not last.lenses:
        return last
    front, back = (
        _changed(lens, np.mean([_change(lens, camera.lenses[side]) for camera in cameras if camera.lenses], axis=0))
        for side, lens in enumerate(last.lenses)
    )
    return replace(last, lenses=(front, back))


def _moved(pose: Alignment, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rotation matrix and the baseline."""
    change = parameters * _PAIR_STEP
    return rotation_matrix(change[:3]) @ pose.matrix, np.append(pose.slope + change[3:], 1)


def _epipolar_errors(matches: Matches, rotation: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    x, y, z = baseline
    normal = matches.bottom @ np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])  # a cross product, at a tenth of the time
    return np.vecdot(matches.top @ rotation.T, normal) / np.sqrt(np.vecdot(normal, normal))


def _robust(errors: np.ndarray) -> np.ndarray:
    """Residuals whose squares sum to Cauchy's loss, so that they can stand beside the priors' plain ones."""
    return np.sign(errors) * np.sqrt(np.log1p(errors * errors))


def fit_lenses(
    guess: Rig, current: Rig, pairs: list[Matches], poses: list[Alignment], seams: list[Seam], scale: float
) -> tuple[Rig, list[Alignment]]:
    """`current` with better lenses, kept near `guess` where the matches say little; and the pairs' poses under them.

    `pairs` holds each pair's rays under `current`. Each has a pose of its own, as the robot may move between the two
    exposures. `seams` are the top and the bottom camera's. Errors beyond about `scale` radians count as outliers.
    """
    matches = pooled(pairs)
    pair_ends = np.cumsum([len(pair.top) for pair in pairs])[:-1]
    top = _CameraModel(guess.top, current.top, matches.top, seams[0])
    bottom = _CameraModel(guess.bottom, current.bottom, matches.bottom, seams[1])
    ends = np.cumsum([len(top.start), len(bottom.start)])

    def residuals(parameters: np.ndarray) -> np.ndarray:
        of_top, of_bottom, of_pairs = np.split(parameters, ends)
        evaluations = top.evaluate(tuple(of_top)), bottom.evaluate(tuple(of_bottom))
        rays, magnifications, gaps, unlikeness = zip(*evaluations, strict=True)
        by_pair = map(Matches, *(np.split(of_camera, pair_ends) for of_camera in rays))
        moved = map(_moved, poses, of_pairs.reshape(-1, 5))
        errors = np.concatenate([_epipolar_errors(pair, *pose) for pair, pose in zip(by_pair, moved, strict=True)])
        errors /= sum(magnifications) / 2  # or lenses that shrink every angle would seem to fit better
        seam_errors = np.concatenate(gaps) / max(_SEAM_STD, scale)
        return np.concatenate([_robust(errors / scale), _robust(seam_errors), *unlikeness, parameters])

    start = np.r_[top.start, bottom.start, np.zeros(5 * len(pairs))]
    best = least_squares(residuals, start, ftol=_LEAST_GAIN, max_nfev=_MAX_EVALUATIONS).x
    of_top, of_bottom, of_pairs = np.split(best, ends)
    moved = map(_moved, poses, of_pairs.reshape(-1, 5))
    poses = [Alignment.from_rotation(Rotation.from_matrix(rotation), baseline) for rotation, baseline in moved]
    return replace(current, top=top.camera(of_top), bottom=bottom.camera(of_bottom)), poses
