"""The plane that the robot stands on."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geometry.sphere import Grid, direction

MAX_TILT_DEG = 35.0
_ROW_STEP_DEG = 3.0
_COLUMNS = 72
_NEARNESS_DEG = 8.0  # a sample's vote falls to 1/e this far above the lowest that its column shows
_CANDIDATES = 128
_TOLERANCE = 0.05  # of the camera's height
_HEIGHT_TOLERANCE = 0.1  # of a height that the user gave
_LEAST_HEIGHT = 0.1  # metres
_LEAST_SUPPORT = 0.04  # of all votes
_LEAST_CONFIDENCE = 0.3
_REFITS = 3
_DRAWS = np.random.default_rng(0).random((3, _CANDIDATES))  # fixed, so that a frame always gives the same floor


class Floor(NamedTuple):
    normal: np.ndarray  # upwards, in the camera's frame
    height: float  # of the camera above it, metres

    @classmethod
    def level(cls, height: float, up: int) -> "Floor | None":
        """Under an upright rig at this height; None for a height of 0."""
        return cls(np.array([0, 0, up], np.float32), height) if height else None

    @property
    def tilt_deg(self) -> float:
        """Between the normal and the camera's axis."""
        return float(np.degrees(np.arccos(min(abs(self.normal[2]), 1))))


@lru_cache(4)
def _samples(grid: Grid, up: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows from the lowest to the horizon, columns, and the rays of both: rows × columns × 3."""
    step = max(1, round(_ROW_STEP_DEG / grid.row_deg))
    rows = np.arange(grid.height)[::-up][step::step]
    rows = rows[up * grid.elevation(rows) < 0]
    columns = np.arange(_COLUMNS) * grid.width // _COLUMNS
    return rows[:, None], columns, direction(grid.elevation(rows)[:, None], grid.azimuth(columns)).astype(np.float32)


def _inliers(planes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Planes × rows − 1 × columns. A plane is the p with p · x = 1.

    The next sample up must fit too, since any plane fits a single row of a wall.
    """
    fits = np.abs(planes @ points.reshape(-1, 3).T - 1).reshape(len(planes), *points.shape[:2]) < _TOLERANCE
    return fits[:, :-1] & fits[:, 1:]


def _plausible(planes: np.ndarray, up: int, camera_height: float) -> np.ndarray:
    height = 1 / np.linalg.norm(planes, axis=1)
    level = -up * planes[:, 2] * height > np.cos(np.radians(MAX_TILT_DEG))
    if camera_height:
        return level & (np.abs(height - camera_height) < _HEIGHT_TOLERANCE * camera_height + 0.03)
    return level & (height > _LEAST_HEIGHT)


def _candidates(points: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Planes through three samples each, drawn by their votes."""
    cumulative = votes.cumsum()
    drawn = np.searchsorted(cumulative, _DRAWS * cumulative[-1])
    first, second, third = points.reshape(-1, 3)[drawn]
    normals = np.cross(second - first, third - first)
    with np.errstate(divide="ignore", invalid="ignore"):
        planes = normals / (normals * first).sum(1, keepdims=True)
    return planes[np.isfinite(planes).all(1)]


def find_floor(
    depth: np.ndarray, confidence: np.ndarray, grid: Grid, up: int, camera_height: float = 0.0
) -> Floor | None:
    """By RANSAC, in which what lies nearest to the robot's feet has most votes: so a landing beats the hall below.

    `up` is −1 for a camera that hangs upside down. A `camera_height` admits only planes at about that height.
    """
    rows, columns, rays = _samples(grid, up)
    ranges = depth[rows, columns]
    in_view = np.isfinite(ranges)
    usable = in_view & (confidence[rows, columns] > _LEAST_CONFIDENCE)
    nearness = np.exp(-_ROW_STEP_DEG / _NEARNESS_DEG * in_view.cumsum(0, np.float32)) * in_view
    votes = nearness * usable
    if not votes.any():
        return None
    points = rays * np.where(usable, ranges, np.float32(0))[..., None]
    planes = _candidates(points, votes)
    planes = planes[_plausible(planes, up, camera_height)]
    if not len(planes):
        return None
    support = _inliers(planes, points).reshape(len(planes), -1) @ votes[:-1].ravel()
    tilt = np.degrees(np.arccos(np.minimum(np.abs(planes[:, 2]) / np.linalg.norm(planes, axis=1), 1)))
    plane = planes[(support / (1 + tilt / MAX_TILT_DEG)).argmax()]  # most rigs stand upright
    for _ in range(_REFITS):
        weights = _inliers(plane[None], points)[0] * votes[:-1]
        if weights.sum() <= _LEAST_SUPPORT * nearness.sum():
            return None
        samples = points[:-1].reshape(-1, 3)
        weighted = samples.T * np.sqrt(weights.ravel())  # gentler than the vote: far samples fix the tilt
        plane = np.linalg.lstsq(weighted @ samples, weighted.sum(1), rcond=None)[0]
    if not _plausible(plane[None], up, camera_height)[0]:
        return None
    height = 1 / float(np.linalg.norm(plane))
    return Floor(-plane * height, height)
