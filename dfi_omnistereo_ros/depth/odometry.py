"""The camera's pose and velocity, with their uncertainty."""

from typing import NamedTuple

import numpy as np

UNKNOWN_VARIANCE = 1e4  # as far past any use as the 9999 by which other odometries say that they are lost
_SCALE_STD = 0.01  # of every distance: a baseline of 0.2 m measured to 2 mm


class Odometry(NamedTuple):
    """Vectors of six are x, y and z, and then rotations about those axes. Both covariances are in the moving frame."""

    pose: np.ndarray  # 4 × 4: the moving frame, seen from where it started
    covariance: np.ndarray
    velocity: np.ndarray  # m/s and rad/s in the moving frame, since the last pair
    velocity_covariance: np.ndarray
    lost: bool = False  # this pair could not be placed: the pose is the last known one

    def of_frame(self, frame_from_camera: np.ndarray) -> "Odometry":
        """The odometry of another frame on the same robot, such as its base. That too starts at the origin."""
        change = adjoint(frame_from_camera)
        return Odometry(
            frame_from_camera @ self.pose @ np.linalg.inv(frame_from_camera),
            change @ self.covariance @ change.T,
            change @ self.velocity,
            change @ self.velocity_covariance @ change.T,
            self.lost,
        )

    def message_covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """As nav_msgs has them: the pose's about the fixed axes. They include an error of the scale."""
        turn = np.kron(np.eye(2), self.pose[:3, :3])
        pose = turn @ self.covariance @ turn.T
        pose[:3, :3] += _SCALE_STD**2 * np.outer(self.pose[:3, 3], self.pose[:3, 3])
        velocity = self.velocity_covariance.copy()
        velocity[:3, :3] += _SCALE_STD**2 * np.outer(self.velocity[:3], self.velocity[:3])
        return pose + self.lost * UNKNOWN_VARIANCE * np.eye(6), velocity


def adjoint(pose: np.ndarray) -> np.ndarray:
    """6 × 6: carries a small motion from a pose's frame to that of its parent."""
    rotation = pose[:3, :3]
    x, y, z = pose[:3, 3]
    result = np.zeros((6, 6))
    result[:3, :3] = result[3:, 3:] = rotation
    result[:3, 3:] = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) @ rotation
    return result
