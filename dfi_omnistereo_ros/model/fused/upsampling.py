"""From cells to pixels, a few rows at a time: a whole map of weights for each pixel would not stay in the cache."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from ..config import CELL
from .maps import STRIP_ROWS, cells, new_map


def upsampled_in_strips(
    kernel: Callable[..., None], head: Callable[[Tensor], Tensor], state: Tensor, disparity: np.ndarray
) -> Tensor:
    """2 × 1 × H × W: disparity and confidence. `kernel` makes them of `head`'s 1 × 1 convolution and `disparity`."""
    maps = new_map(2, 1, [side * CELL for side in state.shape[2:]])
    for first in range(0, state.shape[2], STRIP_ROWS):
        outputs = cells(head(state[:, :, first : first + STRIP_ROWS]))[0]
        kernel(len(outputs), outputs, disparity[first:], *maps[:, 0, first * CELL :].numpy())
    return maps
