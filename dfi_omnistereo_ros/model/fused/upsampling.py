"""From cells to pixels, a few rows at a time: a whole map of weights for each pixel would not stay in the cache."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from ..config import CELL
from .maps import cells, new_map, strips


def upsampled_in_strips(
    kernel: Callable[..., None], head: Callable[[Tensor], Tensor], state: Tensor, disparity: np.ndarray
) -> Tensor:
    """2 × 1 × H × W: disparity and confidence. `kernel` makes them of `head`'s 1 × 1 convolution and `disparity`."""
    maps = new_map(2, 1, [side * CELL for side in state.shape[2:]])
    for strip in strips(state):
        outputs = cells(head(state[:, :, strip]))[0]
        kernel(len(outputs), outputs, disparity[strip.start :], *maps[:, 0, strip.start * CELL :].numpy())
    return maps
