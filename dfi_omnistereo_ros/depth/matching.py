"""The network alone, on any pair of images: no alignment, crop, filter or memory."""

import numpy as np

from ..backends.matcher import Matcher
from ..errors import InputError
from .frame import to_numpy
from .resampling import to_tensor

MAX_MATCH_PIXELS = 6144 * 3072


def match(matcher: Matcher, top: np.ndarray, bottom: np.ndarray, iterations: int) -> tuple[np.ndarray, np.ndarray]:
    """H × W × 3 uint8 → H × W disparity in pixels, and confidence."""
    limit = MAX_MATCH_PIXELS / matcher.config.zoom**2
    if top.shape[0] * top.shape[1] > limit:
        raise InputError(f"match does not scale its input, and its size limit is {limit / 1e6:.1f} megapixels")
    cyclic = matcher.config.always_wraps or _sides_meet(bottom)
    result = matcher(to_tensor(top, matcher.device), to_tensor(bottom, matcher.device), iterations, cyclic=cyclic)
    return to_numpy(result.disparity), to_numpy(result.confidence)


def _sides_meet(image: np.ndarray) -> bool:
    """Whether the first column continues the last, as in a whole panorama and not in a part of one."""
    around_seam = image.take(range(-4, 4), axis=1, mode="wrap").astype(np.int16)
    steps = np.abs(np.diff(around_seam, axis=1)).mean((0, 2))
    return bool(steps[3] <= 2 * np.delete(steps, 3).mean() + 1)
