"""Placing a picture of the bottom camera among the points that an earlier pair measured."""

from typing import NamedTuple

import cv2
import numpy as np

from ..calibration import features
from ..calibration.alignment import robust_weights
from ..calibration.pair_pose import WINDOW, Observation
from ..geometry.alignment import rotation_matrix

MIN_INLIERS = 20
_STEPS = 6
_DISTORTION = 4.0  # how much worse a patch tracks, per share of its range that the camera moves
# Tracking errors are neither independent nor Gaussian. With this, simulated drives stay within their covariance.
_COVARIANCE_INFLATION = 2.0


class Keyframe(NamedTuple):
    """Points in the bottom camera's upright frame, and the picture in which they were found."""

    observation: Observation
    rays: np.ndarray  # N × 3
    inverse_ranges: np.ndarray  # 1 / m
    baseline: float  # metres


class Registration(NamedTuple):
    motion: np.ndarray  # 4 × 4: the present camera in the keyframe's frame
    covariance: np.ndarray  # 6 × 6, in the present frame
    inlier_share: float


def register(keyframe: Keyframe, present: Observation, guess: np.ndarray) -> Registration | None:
    """Follows the points from where the guessed motion puts them. None if too few of them agree on any motion."""
    inverse = np.linalg.inv(guess)
    width = present.rectifier.grid.width
    expected = keyframe.rays @ inverse[:3, :3].T + keyframe.inverse_ranges[:, None] * inverse[:3, 3]
    ends, found = features.follow(
        keyframe.observation.detail,
        present.detail,
        keyframe.observation.rectifier.positions(keyframe.rays),
        present.rectifier.positions(expected),
        WINDOW,
        features.pyramid_levels(width),
    )
    if found.sum() < MIN_INLIERS:
        return None
    visible = keyframe._replace(rays=keyframe.rays[found], inverse_ranges=keyframe.inverse_ranges[found])
    pixel = 2 * np.pi / width
    inverse, information, errors = _fit_motion(visible, present.rectifier.rays(ends[found]), inverse, 0.5 * pixel)
    inliers = int((errors < 0.6 * pixel).sum())
    if inliers < max(MIN_INLIERS, 0.2 * len(found)):
        return None
    return Registration(
        np.linalg.inv(inverse), _COVARIANCE_INFLATION * np.linalg.inv(information), inliers / len(found)
    )


def _fit_motion(
    keyframe: Keyframe, seen: np.ndarray, start: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Robust Gauss-Newton on the directions in which the points are `seen`.

    Returns the transform from the keyframe to the present frame, its information matrix, and each point's error.
    """
    transform = start.copy()
    inverse_ranges = keyframe.inverse_ranges[:, None]
    # An error of disparity is one of inverse range, and moves a point only in the direction of its parallax.
    range_noise = 1 / (keyframe.baseline * np.hypot(keyframe.rays[:, :1], keyframe.rays[:, 1:2]))
    for step in range(_STEPS):
        shift = transform[:3, 3] + 1e-7
        points = keyframe.rays @ transform[:3, :3].T + inverse_ranges * shift
        distance = np.sqrt((points * points).sum(1, keepdims=True))
        rays = points / distance
        across = np.cross(rays, shift)
        parallax = np.sqrt((across * across).sum(1, keepdims=True)) + 1e-12
        across /= parallax
        along = np.cross(across, rays)
        across_noise = 1 + _DISTORTION * inverse_ranges * np.linalg.norm(shift)
        along_noise = np.hypot(across_noise, range_noise * parallax)
        closeness = inverse_ranges / distance
        jacobian = np.stack(
            [
                np.hstack([closeness * along, across]) / along_noise,
                np.hstack([closeness * across, -along]) / across_noise,
            ]
        )
        residuals = ((rays - seen) * jacobian[..., :3] / closeness).sum(2)  # 2 × N
        errors = np.hypot(*residuals)
        weights = robust_weights(errors, scale, 3.0 ** max(_STEPS - 3 - step, 0))
        weighted = (jacobian * weights[:, None]).reshape(-1, 6).T
        information = weighted @ jacobian.reshape(-1, 6) + 1e-3 * np.eye(6)
        change = -np.linalg.solve(information, weighted @ residuals.ravel())
        transform[:3] = rotation_matrix(change[3:]) @ transform[:3]
        transform[:3, 3] += change[:3]
    return transform, information, errors


def rough_turn(keyframe: Keyframe, present: Observation) -> np.ndarray:
    """4 × 4: the yaw by which the two panoramas correlate best. A panorama loses nothing to a turn of any size."""
    spectra = []
    for detail in (keyframe.observation.detail, present.detail):
        contrast = cv2.resize(cv2.absdiff(detail, np.full_like(detail, 128)), (240, 20), interpolation=cv2.INTER_AREA)
        spectra.append(np.fft.rfft(contrast.astype(np.float32), axis=1))
    correlation = np.fft.irfft((spectra[0].conj() * spectra[1]).sum(0))
    turn = np.eye(4)
    turn[:3, :3] = rotation_matrix(np.array([0, 0, 2 * np.pi * correlation.argmax() / len(correlation)]))
    return turn
