"""A robot's loop through a rendered building. No training scene has this layout or these textures."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.sphere import Grid, direction
from . import layouts, props
from .camera import develop, photograph
from .panoramas import HELD_OUT
from .scene import Builder, Scene
from .shapes import BOX, CYLINDER
from .textures import Atlas

CAMERA_HEIGHT = 0.8
RUN_UP_SECONDS = 2.0
LIDAR_POSITION = np.array([0.1, 0.0, 0.55])  # on the robot, whose origin is on the floor
# In the frame of the first pose: the near faces are 2 m away.
BOX_CENTRE, POLE_CENTRE = np.array([0.0, -2.15]), np.array([-1.43, -1.43])
_HALL, _CORE = np.array([8.5, 7.0, 3.0]), np.array([7.0, 3.6, 3.0])

_TURN = np.linspace(0, 2 * np.pi, 2001) - np.pi / 2
_LOOP = np.stack([5.6 * np.cos(_TURN), 3.8 * np.sin(_TURN)], axis=1) * (1 + 0.1 * np.sin(2 * _TURN) ** 2)[:, None]
_ALONG = np.r_[0, np.linalg.norm(np.diff(_LOOP, axis=0), axis=1).cumsum()]
LOOP_LENGTH = float(_ALONG[-1])


def pose_at(distance: float) -> tuple[np.ndarray, Rotation]:
    """The robot's position and attitude after `distance` metres."""
    behind, here, ahead = (
        np.array([np.interp((distance + step) % LOOP_LENGTH, _ALONG, axis) for axis in _LOOP.T])
        for step in (-0.05, 0, 0.05)
    )
    return np.r_[here, 0], Rotation.from_euler("z", np.arctan2(*(ahead - behind)[::-1]))


def distance_at(seconds: float, speed: float) -> float:
    """The robot starts from rest."""
    return speed * (seconds - RUN_UP_SECONDS / 2 if seconds > RUN_UP_SECONDS else seconds**2 / (2 * RUN_UP_SECONDS))


def building(seed: int) -> Scene:
    rng = np.random.default_rng([HELD_OUT, seed, 1])
    builder = Builder(rng, Atlas(2 * HELD_OUT + seed), plainness=0.1, gloss=0.05)
    layouts.enclose(builder, -_HALL * (1, 1, 0), _HALL)
    builder.add(BOX, (0, 0, _CORE[2] / 2), _CORE, builder.material(2))
    pillar = builder.material(1)
    for half in (_HALL[:2], _CORE[:2] / 2):
        for side in (-1, 1):
            along_x = [(x, side * half[1]) for x in np.linspace(-1, 1, 2 * round(half[0] / 3) + 2) * half[0]]
            along_y = [(side * half[0], y) for y in np.linspace(-1, 1, round(half[1] / 1.5) + 1)[1:-1] * half[1]]
            for foot in along_x + along_y:
                builder.add(BOX, (*foot, 1.5), (*[0.2 + half[0] / 10] * 2, 3), pillar)
    start, markers = _LOOP[0], replace(builder, plainness=0.0, gloss=0.0)
    builder.add(BOX, (*start + BOX_CENTRE, 0.15), (0.3, 0.3, 0.3), markers.material(0.3))
    builder.add(CYLINDER, (*start + POLE_CENTRE, 0.8), (0.05, 0.05, 1.6), markers.material(0.3))
    kinds = (props.table, props.chair, props.shelf, props.cabinet, props.person, props.plant, props.sofa, props.post)
    for spot in rng.uniform(-_HALL[:2] + 0.4, _HALL[:2] - 0.4, (220, 2)):
        outside_core, free = (abs(spot) > _CORE[:2] / 2).any(), np.linalg.norm(_LOOP - spot, axis=1).min() > 1.5
        if outside_core and free and np.linalg.norm(spot - start) > 3.8:
            kinds[rng.integers(len(kinds))](props.Place(builder, (*spot, 0), rng.integers(4) * np.pi / 2))
    return Scene(builder, np.array([(x, y, 2.6) for x, y in ((-5, -4), (5, 4), (5, -4), (-5, 4))]), sun=0.0)


@dataclass(frozen=True)
class Walk:
    width: int = 1920
    baseline: float = 0.2
    misalignment_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the top camera's roll, pitch and yaw
    noise: float = 2.0  # grey levels
    seed: int = 0

    @cached_property
    def scene(self) -> Scene:
        return building(self.seed)

    @cached_property
    def _rays(self) -> np.ndarray:
        return Grid(self.width // 2, self.width).rays()

    @cached_property
    def _gain(self) -> float:
        rays = Grid(32, 64).rays()
        return 0.45 / float(photograph(self.scene, (*_LOOP[0], CAMERA_HEIGHT), rays)[0].mean())

    def view(self, distance: float, top: bool) -> tuple[np.ndarray, np.ndarray]:
        """One camera's image, and its true range."""
        position, attitude = pose_at(distance)
        if top:
            attitude = attitude * Rotation.from_euler("xyz", self.misalignment_deg, degrees=True)
        origin = position + (0, 0, CAMERA_HEIGHT + self.baseline * top)
        colour, depth = photograph(self.scene, origin, self._rays @ attitude.as_matrix().T.astype(np.float32))
        rng = np.random.default_rng([self.seed, top, round(abs(distance) * 1e4)])
        return develop(colour * (self._gain * (0.93 if top else 1.0)), rng, blur=0.5, noise=self.noise), depth

    def lidar(self, distance: float) -> np.ndarray:
        """32 × 1024 × 3 points in the LiDAR's frame."""
        position, attitude = pose_at(distance)
        rays = direction(
            np.radians(np.linspace(22.5, -22.5, 32))[:, None], np.linspace(np.pi, -np.pi, 1024, endpoint=False)
        )
        ranges = self.scene.trace(position + attitude.apply(LIDAR_POSITION), attitude.apply(rays.reshape(-1, 3)), 0.01)[
            1
        ]
        return (rays * ranges.reshape(32, 1024, 1)).astype(np.float32)
