"""A patterned room that needs no ray tracer, so that the benchmark and the GPU check run wherever PyTorch does."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.sphere import Grid

BASELINE = 0.2
_LOW_CORNER = np.array([-3.0, -2.5, -0.8], np.float32)
_HIGH_CORNER = np.array([4.0, 2.0, 1.9], np.float32)
_TEXELS = 1024
_TEXELS_PER_METRE = 100
_TO_TEXTURE = np.array([[1.0, 0.0], [0.6, 0.7], [0.1, -1.0]], np.float32)  # slanted, so that no wall is striped


@cache
def _texture() -> np.ndarray:
    random = np.random.default_rng(0)
    layers = (random.uniform(-45, 45, (side, side, 3)) for side in (16, 64, 256))
    mixed = sum(cv2.resize(layer, (_TEXELS, _TEXELS), interpolation=cv2.INTER_NEAREST) for layer in layers)
    return cv2.GaussianBlur(np.clip(mixed + 128, 0, 255).astype(np.uint8), (0, 0), 1)


def view(
    width: int, position: tuple[float, ...], rpy_deg: tuple[float, ...] = (0, 0, 0)
) -> tuple[np.ndarray, np.ndarray]:
    """A whole panorama, and each pixel's range."""
    origin = np.array(position, np.float32)
    turn = Rotation.from_euler("xyz", rpy_deg, degrees=True).as_matrix().astype(np.float32)
    rays = Grid(width // 2, width).rays() @ turn.T
    with np.errstate(divide="ignore"):
        distance = np.abs((np.where(rays > 0, _HIGH_CORNER, _LOW_CORNER) - origin) / rays).min(2)
    texels = (origin + rays * distance[..., None]) @ _TO_TEXTURE * _TEXELS_PER_METRE
    return cv2.remap(_texture(), texels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP), distance


def drive(width: int, frames: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Top and bottom images of a slightly crooked rig that drives a curve, at 10 Hz, with its top camera 10 ms late."""

    def camera(seconds: float, height: float, roll_deg: float, pitch_deg: float) -> np.ndarray:
        return view(width, (0.5 * seconds, 0, height), (roll_deg, pitch_deg, 20 * seconds))[0]

    return [(camera(step / 10 + 0.01, BASELINE, 1.5, -1), camera(step / 10, 0, 0, 0)) for step in range(frames)]
