"""Where a robot is on its loop, at each distance and at each time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

RUN_UP_SECONDS = 2.0
PAUSE_SECONDS = 4.0
_LOOK_ASIDE = math.radians(50)

_TURN = np.linspace(0, 2 * np.pi, 2001) - np.pi / 2
LOOP = np.stack([5.6 * np.cos(_TURN), 3.8 * np.sin(_TURN)], axis=1) * (1 + 0.1 * np.sin(2 * _TURN) ** 2)[:, None]
_ALONG = np.r_[0, np.linalg.norm(np.diff(LOOP, axis=0), axis=1).cumsum()]
LOOP_LENGTH = float(_ALONG[-1])


def _point_at(distance: float) -> np.ndarray:
    return np.array([np.interp(distance % LOOP_LENGTH, _ALONG, axis) for axis in LOOP.T])


def pose_at(distance: float, turn: float = 0.0) -> tuple[np.ndarray, Rotation]:
    """The robot's position and attitude after `distance` metres, turned to the left by `turn` radians."""
    east, north = _point_at(distance + 0.05) - _point_at(distance - 0.05)
    return np.r_[_point_at(distance), 0], Rotation.from_euler("z", math.atan2(north, east) + turn)


def distance_to_pass(point: tuple[float, float]) -> float:
    """How far along the loop the robot is nearest to a point."""
    return float(_ALONG[np.linalg.norm(LOOP - point, axis=1).argmin()])


class Progress(NamedTuple):
    distance: float
    turn: float


@dataclass(frozen=True)
class Drive:
    """The robot starts from rest. At each of its `stops` on the loop it brakes, and turns aside and back."""

    speed: float
    stops: int = 0

    @property
    def loop_seconds(self) -> float:
        """A drive with stops also ends at rest."""
        lost = RUN_UP_SECONDS + self.stops * (RUN_UP_SECONDS + PAUSE_SECONDS) if self.stops else RUN_UP_SECONDS / 2
        return LOOP_LENGTH / self.speed + lost

    def at(self, seconds: float) -> Progress:
        if not (self.stops and self.speed):
            return Progress(self.speed * _run_up(seconds), 0.0)
        stretch = LOOP_LENGTH / (self.stops + 1)
        braking = stretch / self.speed  # when it begins
        finished, seconds = divmod(max(seconds, 0), braking + RUN_UP_SECONDS + PAUSE_SECONDS)
        distance = finished * stretch + self.speed * (_run_up(seconds) - _run_up(seconds - braking))
        paused = max(seconds - braking - RUN_UP_SECONDS, 0) / PAUSE_SECONDS
        return Progress(distance, _LOOK_ASIDE * math.sin(math.pi * paused) ** 2)


def _run_up(seconds: float) -> float:
    """The distance from rest, for a final speed of 1."""
    if seconds > RUN_UP_SECONDS:
        return seconds - RUN_UP_SECONDS / 2
    return max(seconds, 0) ** 2 / (2 * RUN_UP_SECONDS)
