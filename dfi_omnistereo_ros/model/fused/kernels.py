"""The steps between the convolutions. Maps are rows × columns × channels, of one pair of images.

A kernel's caller gives the count of its rows or cells in place of `start` and `stop`.
Where a kernel writes a convolution's input, it stores value · gain + zero, as `convolution.Coding` lays down.
"""

from typing import Any

import numpy as np
from numba import float32
from numba.extending import register_jitable

from ..config import CELL, LEVELS
from ..upsampling import PIXELS
from ..volume import RADIUS, TAPS
from .lanes import LANES, exp, first_equal, inlined, largest, load, loader, maximum, minimum, store, total
from .parallel import kernel

Array = np.ndarray

# A cell's levels are looked up in a row that has zeros before and after them.
FIRST_LEVEL = 2 * TAPS
PADDED_LEVELS = FIRST_LEVEL + LEVELS + LANES + 1

load_pixels = loader(PIXELS)
_load_pixel_row = loader(CELL)


@inlined
def store_pixels(image: Array, row: int, column: int, values: Array, index: tuple[int, ...]) -> None:
    """Into the cell of an H × W map, from the PIXELS values that begin at `index`."""
    for step in range(CELL):
        pixels = _load_pixel_row(values, (*index[:-1], index[-1] + step * CELL))
        store(image, (row * CELL + step, column * CELL), pixels)


@register_jitable
def _unit_variance(x: Any, floor: float) -> Any:
    return x * (float32(1) / np.sqrt(total(x * x) * float32(1 / LANES) + float32(floor)))


@register_jitable
def within(index: int, count: int) -> int:
    return min(max(index, 0), count - 1)


@kernel
def edges(
    start: int, stop: int, texture: Array, colour: Array, floor: float, cap: float, gain: Array, zero: float, out: Array
) -> None:
    """The stem's two convolutions, as lists of cells → its output."""
    for cell in range(start, stop):
        store(out, (cell, 0), _unit_variance(load(texture, (cell, 0)), floor) * load(gain, (0,)) + zero)
        store(out, (cell, LANES), minimum(maximum(load(colour, (cell, 0)), 0), cap) * load(gain, (LANES,)) + zero)


@kernel
def scaled(start: int, stop: int, values: Array, gain: float, zero: float, out: Array) -> None:
    """On flat arrays, counted in vectors."""
    for first in range(start * LANES, stop * LANES, LANES):
        store(out, (first,), load(values, (first,)) * gain + zero)


@kernel
def concatenated(start: int, stop: int, first: Array, second: Array, gain: Array, offset: Array, out: Array) -> None:
    """On lists of cells, of any number formats."""
    for cell in range(start, stop):
        store(out, (cell, 0), load(first, (cell, 0)) * load(gain, (0,)) + load(offset, (0,)))
        store(out, (cell, LANES), load(second, (cell, 0)) * load(gain, (LANES,)) + load(offset, (LANES,)))


@kernel
def cosine_volume(start: int, stop: int, bottom: Array, top: Array, floor: float, out: Array) -> None:
    """Descriptors → three times their cosine at each level, counted in columns. `out` may be `bottom`."""
    height = len(out)
    group = 8  # columns: their cells lie together in memory, and their candidates fit into the cache
    candidates = np.zeros((group, LANES, height + LEVELS), np.float32)  # rows last, so that the levels are lanes
    own = np.empty((group, height, LANES), np.float32)
    unit = np.empty((group, LANES), np.float32)
    for first in range(start, stop, group):
        count = min(group, stop - first)
        for row in range(height):
            for column in range(count):
                store(unit, (column, 0), _unit_variance(load(top, (row, first + column, 0)), floor))
                store(own, (column, row, 0), _unit_variance(load(bottom, (row, first + column, 0)), floor))
            for column in range(count):
                for channel in range(LANES):
                    candidates[column, channel, row] = unit[column, channel]
        for column in range(count):
            for row in range(height):
                even = load(candidates, (column, 0, row)) * own[column, row, 0]
                odd = load(candidates, (column, 1, row)) * own[column, row, 1]
                for pair in range(1, LANES // 2):
                    even = even + load(candidates, (column, 2 * pair, row)) * own[column, row, 2 * pair]
                    odd = odd + load(candidates, (column, 2 * pair + 1, row)) * own[column, row, 2 * pair + 1]
                store(own, (column, row, 0), (even + odd) * (3 / LANES))
        for row in range(height):
            for column in range(count):
                store(out, (row, first + column, 0), load(own, (column, row, 0)))


@kernel
def peak(
    start: int, stop: int, scores: Array, similarity: Array, disparity: Array, share: Array, probabilities: Array | None
) -> None:
    """As `volume.peak_level`, on the softmax of the two volumes' sum. `share` is a probability."""
    width = disparity.shape[1]
    weights = np.empty((width, LEVELS), np.float32)
    peaks = np.empty(width, np.intp)
    for row in range(start, stop):
        for column in range(width):
            logits = load(scores, (row, column, 0)) + load(similarity, (row, column, 0))
            highest = largest(logits)
            peaks[column] = first_equal(logits, highest)
            store(weights, (column, 0), exp(logits - highest))
        for column in range(width):
            first = within(peaks[column] - 1, LEVELS - 2)
            middle = weights[column, first + 1]
            last = weights[column, first + 2]
            summed = weights[column, first] + middle + last
            disparity[row, column] = first + (middle + last + last) / summed
            scale = float32(1) / total(load(weights, (column, 0)))
            share[row, column] = summed * scale
            if probabilities is not None:
                store(probabilities, (row, column, 0), load(weights, (column, 0)) * scale)


@kernel
def smoothed(start: int, stop: int, image: Array, out: Array) -> None:
    """H × W × 3 → (H + 2) × W/2: the green of pairs of pixels, blurred down the columns, with a border row."""
    height = len(image)
    pairs = np.empty((3, out.shape[1]), np.float32)
    for row in range(start - 2, stop):
        source = image[within(row, height)].ravel()
        below = pairs[(row + 3) % 3]
        middle = pairs[(row + 2) % 3]
        above = pairs[(row + 4) % 3]
        for pair in range(len(below)):
            below[pair] = float32(source[6 * pair + 1]) + float32(source[6 * pair + 4])
        if row >= start:
            for pair in range(len(below)):
                out[row, pair] = (above[pair] + middle[pair] + middle[pair] + below[pair]) * float32(1 / 8)


@kernel
def photometric_sums(start: int, stop: int, bottom: Array, top: Array, disparity: Array, out: Array) -> None:
    """Smoothed images → 5 × h × w means over each cell: error, slope, error², error · slope and slope²."""
    height, width = disparity.shape
    for row in range(start, stop):
        for column in range(width):
            pixels = disparity[row, column] * float32(CELL)
            whole = np.floor(pixels)
            fraction = pixels - whole
            first = row * CELL + int(whole)
            errors = slopes = error_squares = products = slope_squares = float32(0)
            for pair in (np.uintp(2 * column), np.uintp(2 * column + 1)):
                upper = top[np.uintp(within(first, height * CELL) + 1), pair]
                for step in range(CELL):
                    own = row * CELL + step
                    lower = top[np.uintp(within(first + step + 1, height * CELL) + 1), pair]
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


@register_jitable
def looked_up(padded: Array, column: int, disparity: float, lane: int) -> Any:
    """As `volume.LookUp`, in a row of PADDED_LEVELS. Only the TAPS lanes from `lane` (0..TAPS) on hold taps."""
    position = min(max(disparity + float32(FIRST_LEVEL - RADIUS), float32(TAPS)), float32(FIRST_LEVEL + LEVELS))
    first = int(position)
    before = load(padded, (column, first - lane))
    return before + (load(padded, (column, first - lane + 1)) - before) * (position - float32(first))


@register_jitable
def lanes_from(first: int, count: int) -> Any:
    """1 in these lanes, and 0 in the others."""
    flags = np.zeros(LANES, np.float32)
    for lane in range(first, first + count):
        flags[lane] = 1
    return load(flags, (0,))
