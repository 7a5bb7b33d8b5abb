"""A rig that drives through the room with the targets."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scenery import BASELINE, shoot, targets_scene
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros.geometry.alignment import Alignment

PERIOD = 0.1
MISALIGNMENT = Alignment((1.5, -2.0, 4.0))


@dataclass(frozen=True)
class Drive:
    """Along an arc from (-1, -1), at a steady speed until `stops_at` seconds."""

    speed: float = 1.3
    turn_rate: float = 0.4
    late: float = 0.016  # the top camera's exposure, after the bottom one's
    stops_at: float = np.inf
    width: int = 640

    def pose(self, seconds):
        """4 × 4, of the bottom camera."""
        seconds = min(seconds, self.stops_at)
        yaw = self.turn_rate * seconds
        chord = self.speed * seconds * np.sinc(yaw / 2 / np.pi)
        pose = np.eye(4)
        pose[:3, :3] = Rotation.from_euler("z", yaw).as_matrix()
        pose[:2, 3] = chord * np.array([np.cos(yaw / 2), np.sin(yaw / 2)]) - 1
        return pose

    def motion(self, index):
        """From the first frame to this one."""
        return np.linalg.inv(self.pose(0)) @ self.pose(index * PERIOD)

    def pair(self, index, mount=MISALIGNMENT, scene=None):
        """Top, bottom and true range."""
        return self.top(index, mount, scene), *self.bottom(index, scene)

    def top(self, index, mount=MISALIGNMENT, scene=None):
        return _view(self, index * PERIOD + self.late, BASELINE, mount, scene or targets_scene())[0]

    def bottom(self, index, scene=None):
        return _view(self, index * PERIOD, 0, Alignment(), scene or targets_scene())


@cache
def _view(drive, seconds, height, mount, scene):
    pose = drive.pose(seconds)
    attitude = Rotation.from_matrix(pose[:3, :3]) * mount.rotation
    position = pose[:3, 3] + (0, 0, height)
    return shoot(scene, drive.width, position, attitude.as_euler("xyz", degrees=True), seed=round(seconds * 1000) + 999)


STEADY = Drive()
STILL = Drive(speed=0, turn_rate=0)
