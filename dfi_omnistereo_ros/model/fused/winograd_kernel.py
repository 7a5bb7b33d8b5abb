"""Winograd's F(4 × 4, 3 × 3). A tile's 6 × 6 cells become 36 points, at each of which the filters are one matrix.

Points and their products are flat arrays of blocks × POINTS × GROUP × BLOCK, so that all steps are constants.
The points of a uint8 map are exact in int16.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from .lanes import inlined, store
from .parallel import kernel
from .products import BLOCK, GROUP, Array, Finish, aligned, as_floats, finished, load_block, load_floats, multiplied

Pair = tuple[int, int]

TILE = 4  # cells to a side of a tile's output
_SIDE = TILE + 2  # and of its input
POINTS = _SIDE * _SIDE
_POINT_STEP = GROUP * BLOCK
_BLOCK_STEP = POINTS * _POINT_STEP

# This and the two transforms below evaluate polynomials at 0, ±1, ±2 and infinity (Lavin and Gray, 2016).
FILTER_TRANSFORM = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24


@inlined
def _to_points(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    even_1 = e - c * 4
    odd_1 = d - b * 4
    even_2 = e - c
    odd_2 = d - b
    return a * 4 + e - c * 5, even_1 + odd_1, even_1 - odd_1, even_2 + odd_2 * 2, even_2 - odd_2 * 2, b * 4 + f - d * 5


@inlined
def _from_points(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    even_1 = b + c
    odd_1 = b - c
    even_2 = d + e
    odd_2 = d - e
    return a + even_1 + even_2, odd_1 + odd_2 * 2, even_1 + even_2 * 4, odd_1 + odd_2 * 8 + f


@inlined
def _load_six(values: Array, first: int, step: int) -> Any:
    return (
        load_block(values, (first,)),
        load_block(values, (first + step,)),
        load_block(values, (first + 2 * step,)),
        load_block(values, (first + 3 * step,)),
        load_block(values, (first + 4 * step,)),
        load_block(values, (first + 5 * step,)),
    )


@inlined
def _store_all(values: Array, first: int, step: int, vectors: Any) -> None:
    for index in range(len(vectors)):
        store(values, (first + index * step,), vectors[index])


@inlined
def _transform_input(cells: Array, first: int, steps: Pair, scratch: Array, points: Array, first_point: int) -> None:
    """One block of a tile's channels. `steps` lead to the next row and the next column of the flat `cells`."""
    for column in range(_SIDE):
        six = _load_six(cells, first + column * steps[1], steps[0])
        _store_all(scratch, column * BLOCK, _SIDE * BLOCK, _to_points(*six))
    for row in range(_SIDE):
        six = _load_six(scratch, row * _SIDE * BLOCK, BLOCK)
        _store_all(points, first_point + row * _SIDE * _POINT_STEP, _POINT_STEP, _to_points(*six))


@register_jitable
def _copy_padded(x: Array, zero: int, top: int, left: int, dilation: Pair, patch: Array) -> None:
    """The cells of a tile that reaches over the map's edge."""
    height, width, channels = x.shape
    patch[:] = zero
    for cell in range(POINTS):
        row = top + cell // _SIDE * dilation[0]
        column = left + cell % _SIDE * dilation[1]
        if 0 <= row < height and 0 <= column < width:
            for channel in range(0, channels, BLOCK):
                store(patch, (cell * channels + channel,), load_block(x, (row, column, channel)))


@register_jitable
def _multiply(points: Array, filters: Array, scales: Array, products: Array) -> None:
    for point in range(POINTS):
        for block in range(filters.shape[1]):
            sums = multiplied(points, point * _POINT_STEP, _BLOCK_STEP, filters, point, block)
            scale = load_floats(scales, (point, block * BLOCK))
            first = block * _BLOCK_STEP + point * _POINT_STEP
            for tile in range(GROUP):
                store(products, (first + tile * BLOCK,), as_floats(sums[tile]) * scale)


@inlined
def _transform_output(
    products: Array,
    first_product: int,
    scratch: Array,
    bias: Any,
    finish: Finish,
    out: Array,
    first: int,
    steps: Pair,
    size: Pair,
) -> None:
    """One block of a tile's channels. `size` counts the rows and columns that lie within the flat map `out`."""
    for column in range(_SIDE):
        six = _load_six(products, first_product + column * _POINT_STEP, _SIDE * _POINT_STEP)
        _store_all(scratch, column * BLOCK, _SIDE * BLOCK, _from_points(*six))
    for row in range(size[0]):
        results = _from_points(*_load_six(scratch, row * _SIDE * BLOCK, BLOCK))
        for column in range(TILE):
            if column < size[1]:
                finished(results[column] * finish[0] + bias, finish, out, first + row * steps[0] + column * steps[1])


@kernel
def convolved(
    start: int,
    stop: int,
    x: Array,
    zero: int,
    corners: Array,
    dilation: Pair,
    filters: Array,
    scales: Array,
    bias: Array,
    finish: Finish,
    out: Array,
) -> None:
    """Counted in tiles, whose first cells are `corners`."""
    height, width, inputs = x.shape
    outputs = len(bias)
    down, across = dilation
    flat_x = x.reshape(-1)
    flat_out = out.reshape(-1)
    points = aligned(inputs // BLOCK * _BLOCK_STEP, filters.dtype)
    products = aligned(outputs // BLOCK * _BLOCK_STEP, np.float32)
    input_scratch = aligned(POINTS * BLOCK, filters.dtype)
    output_scratch = aligned(POINTS * BLOCK, np.float32)
    patch = np.empty(POINTS * inputs, x.dtype)
    for first_tile in range(start, stop, GROUP):
        tiles = min(GROUP, stop - first_tile)
        for tile in range(tiles):
            top = corners[first_tile + tile, 0] - down
            left = corners[first_tile + tile, 1] - across
            inside = 0 <= top < height - (_SIDE - 1) * down and 0 <= left < width - (_SIDE - 1) * across
            if not inside:
                _copy_padded(x, zero, top, left, dilation, patch)
            for block in range(inputs // BLOCK):
                at = block * _BLOCK_STEP + tile * BLOCK
                if inside:
                    first = (top * width + left) * inputs + block * BLOCK
                    _transform_input(flat_x, first, (down * width * inputs, across * inputs), input_scratch, points, at)
                else:
                    _transform_input(patch, block * BLOCK, (_SIDE * inputs, inputs), input_scratch, points, at)
        _multiply(points, filters, scales, products)
        for tile in range(tiles):
            top = corners[first_tile + tile, 0]
            left = corners[first_tile + tile, 1]
            size = (min(TILE, -((top - height) // down)), min(TILE, -((left - width) // across)))
            steps = (down * width * outputs, across * outputs)
            for block in range(outputs // BLOCK):
                at = block * _BLOCK_STEP + tile * BLOCK
                first = (top * width + left) * outputs + block * BLOCK
                offset = load_floats(bias, (block * BLOCK,))
                _transform_output(products, at, output_scratch, offset, finish, flat_out, first, steps, size)
