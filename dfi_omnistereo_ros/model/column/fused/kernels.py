"""The steps between the column network's own convolutions."""

import numpy as np
from numba import float32

from ...config import CELL
from ...fused.kernels import FIRST_LEVEL, PADDED_LEVELS, Array, lanes_from, looked_up
from ...fused.lanes import LANES, load, sigmoid, store, tanh
from ...fused.parallel import kernel
from ...upsampling import PIXELS
from ...volume import TAPS

# Where the cues lie in the evidence, as in `update.cues`. The lanes after them stay 0.
PHOTOMETRIC = TAPS
NEIGHBOURS = PHOTOMETRIC + 3
PEAK_SHARE = NEIGHBOURS + 9


@kernel
def pooled(start: int, stop: int, features: Array, side: int, gain: float, out: Array) -> None:
    """The mean over squares of `side` cells."""
    for row in range(start, stop):
        for column in range(out.shape[1]):
            summed = load(features, (row * side, column * side, 0))
            for index in range(1, side * side):
                summed = summed + load(features, (row * side + index // side, column * side + index % side, 0))
            store(out, (row, column, 0), summed * (gain / side**2))


@kernel
def evidence(
    start: int, stop: int, similarity: Array, disparity: Array, planes: Array, gain: Array, zero: float, out: Array
) -> None:
    """As `update.cues`. `disparity` has a border of one cell; `planes` are the photometric cues and the share."""
    width = out.shape[1]
    cues = np.zeros((width, LANES), np.float32)
    costs = np.zeros((width, PADDED_LEVELS), np.float32)
    is_cost = lanes_from(0, TAPS)
    is_step = lanes_from(NEIGHBOURS, 9)
    for row in range(start, stop):
        for column in range(width):
            store(costs, (column, FIRST_LEVEL), load(similarity, (row, column, 0)))
            for index in range(3):
                cues[column, PHOTOMETRIC + index] = planes[index, row, column]
            cues[column, PEAK_SHARE] = planes[3, row, column]
            for index in range(9):
                cues[column, NEIGHBOURS + index] = disparity[row + index // 3, column + index % 3]
        for column in range(width):
            own = disparity[row + 1, column + 1]
            plain = load(cues, (column, 0))
            steps = tanh((plain - own) * 2)
            mixed = plain + (steps - plain) * is_step + looked_up(costs, column, own, 0) * is_cost
            store(out, (row, column, 0), mixed * load(gain, (0,)) + zero)


@kernel
def upsampled(start: int, stop: int, outputs: Array, disparity: Array, too_near: Array, out: Array) -> None:
    """As `Upsampling`. `disparity` has a border of one cell. `out` is 3 × H × W: disparity, confidence, too_near."""
    width = too_near.shape[1]
    shares = np.empty((width, 2 * PIXELS), np.float32)
    for row in range(start, stop):
        for column in range(width):
            store(shares, (column, 0), sigmoid(load(outputs, (row, column, 0))))
        for column in range(width):
            own = nearest = farthest = disparity[row + 1, column + 1]
            for index in range(9):
                nearest = max(nearest, disparity[row + index // 3, column + index % 3])
                farthest = min(farthest, disparity[row + index // 3, column + index % 3])
            for pixel in range(PIXELS):
                y = np.uintp(row * CELL + pixel // CELL)
                x = np.uintp(column * CELL + pixel % CELL)
                cells = (
                    own + shares[column, pixel] * (nearest - own) + shares[column, PIXELS + pixel] * (farthest - own)
                )
                out[0, y, x] = cells * float32(CELL) + outputs[row, column, 2 * PIXELS + pixel] * float32(0.25)
                out[1, y, x] = outputs[row, column, 3 * PIXELS + pixel]
                out[2, y, x] = too_near[row, column]
