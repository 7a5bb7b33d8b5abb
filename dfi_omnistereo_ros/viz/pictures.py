"""Colour-mapped pictures, all uint8 RGB. Unknown pixels are black."""

from collections.abc import Sequence

import cv2
import numpy as np

_TURBO = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_TURBO).reshape(256, 1, 3)[..., ::-1].copy()
_TURBO[0] = 0
_NEAR = 0.5  # metres at the red end of the logarithmic depth scale
_FAR = 20.0
_SCALE_HEIGHT = 36


def colour_map(share: np.ndarray) -> np.ndarray:
    """0 is blue and 1 is red."""
    return cv2.applyColorMap(np.nan_to_num(share.clip(0, 1) * 234 + 16).astype(np.uint8), _TURBO)


def _depth_share(depth: np.ndarray) -> np.ndarray:
    return np.log(_FAR / depth.clip(_NEAR)) / np.float32(np.log(_FAR / _NEAR))


def depth_picture(depth: np.ndarray) -> np.ndarray:
    return colour_map(_depth_share(depth))


def _scale(width: int, shares: Sequence[float], labels: Sequence[str], falling: bool) -> np.ndarray:
    ramp = np.linspace(1, 0, width) if falling else np.linspace(0, 1, width)
    bar = np.repeat(colour_map(ramp[None]), _SCALE_HEIGHT, axis=0)
    bar[12:] = 255
    for share, label in zip(shares, labels, strict=True):
        x = round((1 - share if falling else share) * (width - 1))
        bar[:16, x] = 0
        cv2.putText(
            bar, label, (min(max(x - 18, 2), width - 52), 31), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA
        )
    return bar


def overview(image: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The image above its depth, and a scale in metres."""
    ticks = np.array([0.5, 1, 2, 5, 10, 20])
    scale = _scale(depth.shape[1], _depth_share(ticks).tolist(), [f"{tick:g} m" for tick in ticks], falling=True)
    return np.vstack([image, depth_picture(depth), scale])


def error_overview(image: np.ndarray, depth: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """As `overview`, above the relative error. Sparse labels are thickened so that they show."""
    error = np.nan_to_num(np.abs(depth - truth) / truth, nan=-1).astype(np.float32)
    if (error >= 0).mean() < 0.3:
        error = cv2.dilate(error, np.ones((3, 3), np.uint8))
    scale = _scale(depth.shape[1], (0, 0.5, 1), ("0%", "10%", "20%"), falling=False)
    return np.vstack([overview(image, depth), colour_map(np.where(error < 0, np.nan, error / 0.2)), scale])
