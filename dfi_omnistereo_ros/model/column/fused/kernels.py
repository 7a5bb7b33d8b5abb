"""The steps between the convolutions. Maps are rows × columns × channels, of one pair of images.

Where a kernel writes a convolution's input, it stores value · gain + zero, as `convolution.Coding` lays down.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import float32, njit
from numba.extending import register_jitable

from ...config import CELL, LEVELS
from ...upsampling import PIXELS
from ...volume import RADIUS, TAPS
from ..layers import CAP
from .lanes import LANES, exp, first_equal, largest, load, maximum, minimum, sigmoid, store, total

Array = np.ndarray

# Where the cues lie in the evidence, as in `update.cues`. The lanes after them stay 0.
PHOTOMETRIC = TAPS
NEIGHBOURS = PHOTOMETRIC + 3
PEAK_SHARE = NEIGHBOURS + 9


def _kernel(function: Callable[..., None]) -> Any:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return njit(**options)(function)


@register_jitable
def _unit_variance(x: Any, floor: float) -> Any:
    return x * (float32(1) / np.sqrt(total(x * x) * float32(1 / LANES) + float32(floor)))


@register_jitable
def _within(index: int, count: int) -> int:
    return min(max(index, 0), count - 1)


@_kernel
def edges(texture: Array, colour: Array, floor: float, gain: Array, zero: float, out: Array) -> None:
    """The stem's two convolutions, as lists of cells → its output."""
    for cell in range(len(out)):
        store(out, (cell, 0), _unit_variance(load(texture, (cell, 0)), floor) * load(gain, (0,)) + zero)
        store(out, (cell, LANES), minimum(maximum(load(colour, (cell, 0)), 0), CAP) * load(gain, (LANES,)) + zero)


@_kernel
def scaled(values: Array, gain: float, zero: float, out: Array) -> None:
    """On flat arrays."""
    for first in range(0, len(out), LANES):
        store(out, (first,), load(values, (first,)) * gain + zero)


@_kernel
def pooled(features: Array, side: int, gain: float, out: Array) -> None:
    """The mean over squares of `side` cells."""
    out[:] = 0
    for row in range(features.shape[0]):
        for column in range(out.shape[1]):
            summed = load(out, (row // side, column, 0))
            for step in range(side):
                summed = summed + load(features, (row, column * side + step, 0)) * (gain / side**2)
            store(out, (row // side, column, 0), summed)


@_kernel
def cosine_volume(bottom: Array, top: Array, floor: float, out: Array) -> None:
    """Descriptors → three times their cosine at each level. `out` may be `bottom`."""
    height, width = out.shape[:2]
    group = 8  # columns: their cells lie together in memory, and their candidates fit into the cache
    candidates = np.zeros((group, LANES, height + LEVELS), np.float32)  # rows last, so that the levels are lanes
    unit = np.empty((group, LANES), np.float32)
    for first in range(0, width, group):
        count = min(group, width - first)
        for row in range(height):
            for column in range(count):
                store(unit, (column, 0), _unit_variance(load(top, (row, first + column, 0)), floor))
            for column in range(count):
                for channel in range(LANES):
                    candidates[column, channel, row] = unit[column, channel]
        for row in range(height):
            for column in range(count):
                store(unit, (column, 0), _unit_variance(load(bottom, (row, first + column, 0)), floor) * (3 / LANES))
            for column in range(count):
                products = load(candidates, (column, 0, row)) * unit[column, 0]
                for channel in range(1, LANES):
                    products = products + load(candidates, (column, channel, row)) * unit[column, channel]
                store(out, (row, first + column, 0), products)


@_kernel
def peak(scores: Array, similarity: Array, disparity: Array, share: Array) -> None:
    """As `volume.peak_level`, on the softmax of the two volumes' sum. `share` is a probability."""
    height, width = disparity.shape
    weights = np.empty((width, LEVELS), np.float32)
    peaks = np.empty(width, np.intp)
    for row in range(height):
        for column in range(width):
            logits = load(scores, (row, column, 0)) + load(similarity, (row, column, 0))
            highest = largest(logits)
            peaks[column] = first_equal(logits, highest)
            store(weights, (column, 0), exp(logits - highest))
        for column in range(width):
            first = _within(peaks[column] - 1, LEVELS - 2)
            middle = weights[column, first + 1]
            last = weights[column, first + 2]
            summed = weights[column, first] + middle + last
            disparity[row, column] = first + (middle + last + last) / summed
            share[row, column] = summed / total(load(weights, (column, 0)))


@_kernel
def smoothed(image: Array, out: Array) -> None:
    """H × W × 3 → (H + 2) × W/2: the green of pairs of pixels, blurred down the columns, with a border row."""
    height = len(image)
    pairs = np.empty((3, out.shape[1]), np.float32)
    for row in range(-2, height + 2):
        source = image[_within(row, height)].ravel()
        below = pairs[(row + 3) % 3]
        middle = pairs[(row + 2) % 3]
        above = pairs[(row + 4) % 3]
        for pair in range(len(below)):
            below[pair] = float32(source[6 * pair + 1]) + float32(source[6 * pair + 4])
        if row >= 0:
            for pair in range(len(below)):
                out[row, pair] = (above[pair] + middle[pair] + middle[pair] + below[pair]) * float32(1 / 8)


@_kernel
def photometric_sums(bottom: Array, top: Array, disparity: Array, out: Array) -> None:
    """Smoothed images → 5 × h × w means over each cell: error, slope, error², error · slope and slope²."""
    height, width = disparity.shape
    for row in range(height):
        for column in range(width):
            pixels = disparity[row, column] * float32(CELL)
            whole = np.floor(pixels)
            fraction = pixels - whole
            first = row * CELL + int(whole)
            errors = slopes = error_squares = products = slope_squares = float32(0)
            for pair in (np.uintp(2 * column), np.uintp(2 * column + 1)):
                upper = top[np.uintp(_within(first, height * CELL) + 1), pair]
                for step in range(CELL):
                    own = row * CELL + step
                    lower = top[np.uintp(_within(first + step + 1, height * CELL) + 1), pair]
                    error = bottom[own + 1, pair] - upper - fraction * (lower - upper)
                    slope = (bottom[own + 2, pair] - bottom[own, pair]) * float32(0.5)
                    upper = lower
                    errors += error
                    slopes += slope
                    error_squares += error * error
                    products += error * slope
                    slope_squares += slope * slope
            for index, summed in enumerate((errors, slopes, error_squares, products, slope_squares)):
                out[index, row, column] = summed * float32(1 / (2 * CELL))


@_kernel
def evidence(similarity: Array, disparity: Array, planes: Array, gain: Array, zero: float, out: Array) -> None:
    """As `update.cues`. `disparity` has a border of one cell; `planes` are the photometric cues and the share."""
    height, width = out.shape[:2]
    cues = np.zeros((width, LANES), np.float32)
    costs = np.zeros((width, TAPS + LEVELS + LANES + 1), np.float32)  # with zeros on both sides
    is_cost = np.zeros(LANES, np.float32)
    is_cost[:TAPS] = 1
    is_step = np.zeros(LANES, np.float32)
    is_step[NEIGHBOURS:PEAK_SHARE] = 1
    for row in range(height):
        for column in range(width):
            store(costs, (column, TAPS), load(similarity, (row, column, 0)))
            for index in range(3):
                cues[column, PHOTOMETRIC + index] = planes[index, row, column]
            cues[column, PEAK_SHARE] = planes[3, row, column]
            for index in range(9):
                cues[column, NEIGHBOURS + index] = disparity[row + index // 3, column + index % 3]
        for column in range(width):
            own = disparity[row + 1, column + 1]
            position = min(max(own + float32(TAPS - RADIUS), float32(0)), float32(TAPS + LEVELS))
            first = int(position)
            before = load(costs, (column, first))
            looked_up = before + (load(costs, (column, first + 1)) - before) * (position - float32(first))
            plain = load(cues, (column, 0))
            tanh = sigmoid((plain - own) * 4) * 2 - 1
            mixed = plain + (tanh - plain) * load(is_step, (0,)) + looked_up * load(is_cost, (0,))
            store(out, (row, column, 0), mixed * load(gain, (0,)) + zero)


@_kernel
def upsampled(outputs: Array, disparity: Array, too_near: Array, out: Array) -> None:
    """As `Upsampling`. `disparity` has a border of one cell. `out` is 3 × H × W: disparity, confidence, too_near."""
    height, width = too_near.shape
    shares = np.empty((width, 2 * PIXELS), np.float32)
    for row in range(height):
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
