"""A 360° laser scan of the obstacles in a band of heights above the floor."""

import numpy as np

from ..geometry.rig import Rig
from ..geometry.sphere import Grid
from ..settings import ScanSettings

BEAMS = 720
ANGLE_INCREMENT = 2 * np.pi / BEAMS
ANGLE_MIN = -np.pi + ANGLE_INCREMENT / 2
_SUPPORT = 3  # points in a column that make an obstacle
_DISPARITY_NOISE_PX = 0.5
_FLOOR_BIN, _FLOOR_REACH, _MAX_FLOOR_SLOPE = 0.04, 4.0, 0.2
_MIN_SEEN = 0.75  # share of the floor along a beam that must be known to call it free


def find_floor(points: np.ndarray, camera_height: float = 0.0) -> np.ndarray | None:
    """(a, b, c) of z = a·x + b·y + c in N × 3 upright points: the lowest broad level, unless its height is known."""
    reach = np.hypot(points[:, 0], points[:, 1])
    points = points[(reach < _FLOOR_REACH) & (points[:, 2] < -0.25 * reach)]
    level = np.array([0.0, 0.0, -camera_height]) if camera_height else None
    if len(points) < 100:
        return level
    if level is None:
        counts = np.convolve(np.bincount((-points[:, 2] / _FLOOR_BIN).astype(int)), np.ones(3))[1:-1]
        peaks = np.flatnonzero((counts > 0.4 * counts.max()) & (counts >= np.append(counts[1:], 0)))
        plane = np.array([0.0, 0.0, -(peaks[-1] + 0.5) * _FLOOR_BIN])
    else:
        plane = level
    basis = np.column_stack([points[:, :2], np.ones(len(points))])
    for tolerance in (0.12, 0.08, 0.05, 0.03, 0.03):
        near = np.abs(basis @ plane - points[:, 2]) < tolerance
        if near.sum() < max(50, 0.15 * len(points)):
            return level
        plane = np.linalg.lstsq(basis[near].T @ basis[near], basis[near].T @ points[near, 2], rcond=None)[0]
    plausible = np.hypot(*plane[:2]) < _MAX_FLOOR_SLOPE and (level is None or abs(plane[2] - level[2]) < 0.1)
    return plane if plausible else level


def laser_scan(depth: np.ndarray, grid: Grid, rig: Rig, settings: ScanSettings) -> np.ndarray:
    """BEAMS horizontal ranges from ANGLE_MIN on. +Inf: seen to be free. NaN: unknown, as all are without a floor."""
    stride = max(1, grid.width // 900)
    depth, elevation = depth[::stride, ::stride], grid.elevations[::stride] * rig.bottom.up
    azimuth = grid.azimuth(np.arange(0, grid.width, stride)).astype(np.float32)
    cos, sin = np.cos(azimuth), np.sin(azimuth)
    reach, z = depth * np.cos(elevation), depth * np.sin(elevation)
    sparse = np.stack([x[::4, ::8] for x in (reach * cos, reach * sin, z)], axis=-1).reshape(-1, 3)
    if (floor := find_floor(sparse, settings.camera_height)) is None:
        return np.full(BEAMS, np.nan, np.float32)
    a, b, c = floor.astype(np.float32)
    height = z - c - reach * (a * cos + b * sin)
    # Range noise moves a floor point along its ray, and so upwards; it grows with the square of the range.
    doubt = np.abs(z) * depth * np.float32(_DISPARITY_NOISE_PX * np.radians(grid.row_deg) / rig.baseline)
    blocks = (height - doubt > settings.scan_min_height) & (height < settings.scan_max_height)
    ranges = np.where(blocks & (reach <= settings.scan_max_range), reach, np.float32(np.inf))
    nearest = np.partition(np.ascontiguousarray(ranges.T), _SUPPORT - 1, axis=1)[:, _SUPPORT - 1]
    floor_rows = elevation[:, 0] < np.arctan2(c, settings.scan_max_range)
    known = ~np.isnan(depth[floor_rows])
    # Rows under the robot's mask, or too steep for the top camera, are unknown all round and prove nothing.
    known = known[known.any(1)]
    seen = known.mean(0) > _MIN_SEEN if len(known) else np.zeros(len(azimuth), bool)
    first = np.arange(BEAMS) * len(azimuth) // BEAMS  # columns run against the angle
    beams, free = np.minimum.reduceat(nearest[::-1], first), np.logical_and.reduceat(seen[::-1], first)
    return np.where(np.isinf(beams) & ~free, np.float32(np.nan), beams)
