"""The steps between the column network's own convolutions."""

import numpy as np

from ...config import CELL
from ...fused.kernels import FIRST_LEVEL, PADDED_LEVELS, Array, lanes_from, load_pixels, looked_up, store_pixels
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
def upsampled(start: int, stop: int, outputs: Array, extremes: Array, pixels: Array, confidence: Array) -> None:
    """As `Upsampling`. `extremes` hold each cell's disparity, and the nearest and the farthest one around it."""
    values = np.empty(PIXELS, np.float32)
    for row in range(start, stop):
        for column in range(outputs.shape[1]):
            own = extremes[row, column, 0]
            nearer = sigmoid(load_pixels(outputs, (row, column, 0))) * (extremes[row, column, 1] - own)
            farther = sigmoid(load_pixels(outputs, (row, column, PIXELS))) * (extremes[row, column, 2] - own)
            offset = load_pixels(outputs, (row, column, 2 * PIXELS))
            store(values, (0,), (nearer + farther + own) * CELL + offset * 0.25)
            store_pixels(pixels, row, column, values, (0,))
            store_pixels(confidence, row, column, outputs, (row, column, 3 * PIXELS))
