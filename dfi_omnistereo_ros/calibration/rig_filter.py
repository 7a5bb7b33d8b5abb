"""Telling the rig's fixed alignment from what the motion between two exposures adds to it.

If the top camera is exposed τ seconds after the bottom one, it has turned by τω and moved by τv meanwhile. Odometry
gives ω and v, and each pair gives its own pose. A Kalman filter finds the fixed part of that pose, and the part of τ
that the stamps do not show.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.alignment import Alignment, rotation_matrix
from .alignment import Fit

# Standard deviations of the state: a small rotation (3), the baseline's slope (2), and the delay in seconds.
_UNKNOWN = np.array([1.0, 1.0, 1.0, 0.035, 0.035, 0.2])
_CALIBRATED = np.array([3e-4, 3e-4, 3e-4, 0.003, 0.003, 0.2])
_ONLY_DELAY_UNKNOWN = np.array([0, 0, 0, 0, 0, 0.2])
_CREEP = np.array([3e-5, 3e-5, 3e-5, 1e-4, 1e-4, 3e-4])  # from one pair to the next; two clocks drift apart

# What makes one pair's pose differ from the prediction.
_VIBRATION = np.array([7e-4, 7e-4, 7e-4, 0.004, 0.004])
_JITTER_SECONDS = 0.002
_ACCELERATION = 1.0  # m/s² and rad/s²: odometry gives the mean velocity since the last pair, not the present one
_AT_REST = 0.02  # m/s and rad/s; below this, velocity is noise


class Timing(NamedTuple):
    """How the bottom camera was moving when a pair was taken, in its upright frame."""

    linear: np.ndarray  # m/s
    angular: np.ndarray  # rad/s
    interval: float  # seconds over which both were measured
    skew: float  # the top frame's stamp less the bottom one's, seconds


@dataclass(frozen=True)
class RigFilter:
    baseline: float  # metres
    rotation: np.ndarray
    slope: np.ndarray
    delay: float  # seconds by which the top camera's stamps lag its exposures more than the bottom one's do
    covariance: np.ndarray

    @classmethod
    def calibrated(cls, baseline: float, alignment: Alignment) -> "RigFilter":
        return cls(baseline, alignment.matrix, alignment.slope, 0.0, np.diag(_CALIBRATED**2))

    @classmethod
    def unknown(cls, baseline: float, first_pose: Alignment) -> "RigFilter":
        """At a steady speed a delay looks like a lean. Rigs are built upright, so the delay takes most of it."""
        return cls(baseline, first_pose.matrix, np.zeros(2), 0.0, np.diag(_UNKNOWN**2))

    def with_unknown_delay(self) -> "RigFilter":
        return replace(self, covariance=self.covariance + np.diag(_ONLY_DELAY_UNKNOWN**2))

    def knocked(self) -> "RigFilter":
        return replace(self, covariance=np.diag(_UNKNOWN**2))

    @property
    def alignment(self) -> Alignment:
        return Alignment.from_rotation(Rotation.from_matrix(self.rotation), (*self.slope, 1))

    @property
    def delay_std(self) -> float:
        return float(np.sqrt(self.covariance[5, 5]))

    def predict(self, timing: Timing) -> tuple[np.ndarray, np.ndarray]:
        """The top camera's rotation in a pair, and its position in baselines."""
        late = timing.skew - self.delay
        turn = rotation_matrix(late * timing.angular)
        mount = np.append(self.slope, 1) / np.sqrt(1 + self.slope @ self.slope)
        travel = late * (timing.linear + np.cross(late / 2 * timing.angular, timing.linear))
        return turn @ self.rotation, turn @ mount + travel / self.baseline

    def updated(self, fit: Fit, timing: Timing) -> tuple["RigFilter", float]:
        """The filter that has seen this pair, and the pair's squared Mahalanobis distance from what it expected."""
        moves = max(np.linalg.norm(timing.linear), np.linalg.norm(timing.angular)) > _AT_REST
        if not moves:
            timing = timing._replace(linear=np.zeros(3), angular=np.zeros(3))
        prior = self.covariance + np.diag(_CREEP**2)
        rate = np.concatenate([timing.angular, timing.linear[:2] / self.baseline])  # of the pose, per second late
        jacobian = np.column_stack([np.eye(5), -rate])
        steady_noise = fit.covariance + np.diag(_VIBRATION**2) + np.outer(rate, rate) * _JITTER_SECONDS**2
        rate_std = moves * _ACCELERATION * timing.interval / 2 * np.array([1, 1, 1, *[1 / self.baseline] * 2])
        state = self
        change = np.zeros(6)
        for _ in range(2):  # the noise depends on the delay, which the first round finds
            rotation, position = state.predict(timing)
            innovation = fit.difference(rotation, position[:2] / position[2]) + jacobian @ change
            noise = steady_noise + np.diag((rate_std * (timing.skew - state.delay)) ** 2)
            precision = np.linalg.inv(jacobian @ prior @ jacobian.T + noise)
            gain = prior @ jacobian.T @ precision
            change = gain @ innovation
            kept = np.eye(6) - gain @ jacobian
            state = RigFilter(
                self.baseline,
                rotation_matrix(change[:3]) @ self.rotation,
                self.slope + change[3:5],
                self.delay + float(change[5]),
                kept @ prior @ kept.T + gain @ noise @ gain.T,
            )
        return state, float(innovation @ precision @ innovation)
