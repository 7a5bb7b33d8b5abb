"""What a robot's cameras and LiDAR see on a loop through a rendered building."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.sphere import Grid, direction
from .building import building, held_out_library, with_passer_by
from .film import Film, exposure
from .route import pose_at
from .scenes.builder import Builder
from .tracer.renderer import Renderer

CAMERA_HEIGHT = 0.8
LIDAR_POSITION = np.array([0.1, 0.0, 0.55])  # on the robot, whose origin is on the floor
_LIDAR_ELEVATIONS = np.radians(np.linspace(22.5, -22.5, 32))[:, None]
_LIDAR_AZIMUTHS = np.linspace(np.pi, -np.pi, 1024, endpoint=False)
_TOP_GAIN = 0.87  # no two cameras expose alike


@dataclass(frozen=True)
class Walk:
    """`distance` and `turn` are the robot's progress. `seconds` moves the passer-by alone."""

    width: int = 1920
    baseline: float = 0.2
    misalignment_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the top camera's roll, pitch and yaw
    noise: float = 2.0  # grey levels
    seed: int = 0
    passer_by: bool = False

    @cached_property
    def _building(self) -> Builder:
        return building(self.seed)

    @cached_property
    def _still(self) -> Renderer:
        return Renderer(held_out_library()[0]).load(self._building.scene())

    @cached_property
    def _rays(self) -> np.ndarray:
        return Grid(self.width // 2, self.width).rays()

    @cached_property
    def _gain(self) -> float:
        return exposure(self._still.draft(pose_at(0)[0] + (0, 0, CAMERA_HEIGHT), np.eye(3), Grid(64, 128).rays())[0])

    def _renderer(self, seconds: float) -> Renderer:
        if not self.passer_by:
            return self._still
        return Renderer(held_out_library()[0]).load(with_passer_by(self._building, seconds).scene())

    def view(
        self, distance: float, top: bool, turn: float = 0.0, seconds: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """One camera's image, and its true range."""
        position, attitude = pose_at(distance, turn)
        if top:
            attitude = attitude * Rotation.from_euler("xyz", self.misalignment_deg, degrees=True)
        origin = position + (0, 0, CAMERA_HEIGHT + self.baseline * top)
        light, depth = self._renderer(seconds).draft(origin, attitude.as_matrix(), self._rays)
        rng = np.random.default_rng([self.seed, top, *(round(abs(part) * 1e4) for part in (distance, turn, seconds))])
        film = Film(self._gain * (_TOP_GAIN if top else 1.0), blur=0.5, noise=self.noise)
        return film.develop(light, rng), depth

    def lidar(self, distance: float, turn: float = 0.0, seconds: float = 0.0) -> np.ndarray:
        """32 × 1024 × 3 points in the LiDAR's frame."""
        position, attitude = pose_at(distance, turn)
        rays = direction(_LIDAR_ELEVATIONS, _LIDAR_AZIMUTHS).astype(np.float32)
        origin = position + attitude.apply(LIDAR_POSITION)
        return rays * self._renderer(seconds).distances(origin, attitude.as_matrix(), rays)[..., None]
