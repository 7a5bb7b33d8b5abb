"""The epipolar planes of a baseline that leans, in the bottom camera's upright frame.

A plane is named by the azimuth at which it meets the horizon. So a rectified pixel has that azimuth and its own
elevation. `baseline` is the unit vector towards the top camera.
"""

import numpy as np

from .sphere import direction

Vector = tuple[float, float, float]


def rays_in_planes(baseline: Vector, elevation: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
    """Where the rectified pixels at these angles look."""
    shift = np.arcsin((np.tan(elevation) * _sideways_slope(baseline, azimuth)).clip(-1, 1))
    return direction(elevation, azimuth + shift)


def rectified_rays(baseline: Vector, rays: np.ndarray) -> np.ndarray:
    """The inverse of `rays_in_planes`: … × 3 rays, each turned to the azimuth of its plane."""
    x, y, z = np.moveaxis(rays, -1, 0)
    level_x = x - z * (baseline[0] / baseline[2])  # slid along the baseline to the horizon
    level_y = y - z * (baseline[1] / baseline[2])
    scale = np.sqrt((x * x + y * y) / (level_x * level_x + level_y * level_y + 1e-12))  # keeps the elevation
    return np.stack([level_x * scale, level_y * scale, z], axis=-1)


def range_in_plane(baseline: Vector, elevation: np.ndarray, azimuth: np.ndarray, disparity: float) -> np.ndarray:
    """In baselines, by the sine rule."""
    x, y, z = baseline
    stretch = np.hypot(1, _sideways_slope(baseline, azimuth))
    bottom, top = (np.arcsin((stretch * np.sin(angle)).clip(-1, 1)) for angle in (elevation, elevation - disparity))
    outward = x * np.cos(azimuth) + y * np.sin(azimuth)
    return (z * stretch * np.cos(top) - outward * np.sin(top)) / np.sin(bottom - top).clip(min=1e-4)


def _sideways_slope(baseline: Vector, azimuth: np.ndarray) -> np.ndarray:
    """How far the plane of an azimuth leans to the left, per unit of height."""
    x, y, z = baseline
    return (y * np.cos(azimuth) - x * np.sin(azimuth)) / z
