"""Clouds as arrays of `POINT` records, laid out as PointCloud2 data."""

from functools import lru_cache

import numpy as np

POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<u4")])  # rgb is 0x00RRGGBB


def known_points(cloud: np.ndarray) -> np.ndarray:
    return cloud.ravel().take(np.flatnonzero(~np.isnan(cloud["x"])))


def positions_of(points: np.ndarray) -> np.ndarray:
    return np.stack([points[axis] for axis in "xyz"], axis=-1)


def colours_of(points: np.ndarray) -> np.ndarray:
    """N records → N × 3 uint8 RGB."""
    return np.ascontiguousarray(points["rgb"]).view(np.uint8).reshape(-1, 4)[:, 2::-1]


@lru_cache(4)
def _permutation(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)


def shuffled(cloud: np.ndarray, seed: int) -> np.ndarray:
    """The known points, in an order that `seed` decides.

    ICP odometry keeps the first point of each voxel. In pixel order those form a pattern that moves with the
    camera, on the floor above all, and the odometry sticks to it.
    """
    order = np.roll(_permutation(cloud.size), np.random.default_rng(seed).integers(cloud.size))
    return cloud.ravel().take(order.compress(~np.isnan(cloud["x"]).ravel().take(order)))


def one_per_voxel(points: np.ndarray, voxel: float) -> np.ndarray:
    """The first of N known points in each cube."""
    x, y, z = (np.floor(points[axis] / np.float32(voxel)).astype(np.int64) for axis in "xyz")
    return points.take(np.sort(np.unique((x << 42) + (y << 21) + z, return_index=True)[1]))
