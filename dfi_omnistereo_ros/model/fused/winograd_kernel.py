"""Winograd's F(4 × 4, 3 × 3). A tile's 6 × 6 cells become 36 points, at each of which the filters are one matrix.

Points and their products are flat arrays of tiles × POINTS × channels.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from .lanes import HALF, load_half, maximum, minimum, store
from .parallel import kernel

Array = np.ndarray

TILE = 4  # cells to a side of a tile's output
_SIDE = TILE + 2  # and of its input
POINTS = _SIDE * _SIDE
_GROUP = 6  # tiles whose sums stay in AVX2's registers together
_BATCH = 2 * _GROUP  # tiles whose points stay in the cache together
_ZEROS = np.zeros(HALF, np.float32)

# This and the two transforms below evaluate polynomials at 0, ±1, ±2 and infinity (Lavin and Gray, 2016).
FILTER_TRANSFORM = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24

_inlined = register_jitable(forceinline=True)


@_inlined
def _to_points(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    even_1 = e - c * 4
    odd_1 = d - b * 4
    even_2 = e - c
    odd_2 = d - b
    return a * 4 + e - c * 5, even_1 + odd_1, even_1 - odd_1, even_2 + odd_2 * 2, even_2 - odd_2 * 2, b * 4 + f - d * 5


@_inlined
def _from_points(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    even_1 = b + c
    odd_1 = b - c
    even_2 = d + e
    odd_2 = d - e
    return a + even_1 + even_2, odd_1 + odd_2 * 2, even_1 + even_2 * 4, odd_1 + odd_2 * 8 + f


@_inlined
def _load_six(values: Array, first: int, step: int) -> Any:
    return (
        load_half(values, (first,)),
        load_half(values, (first + step,)),
        load_half(values, (first + 2 * step,)),
        load_half(values, (first + 3 * step,)),
        load_half(values, (first + 4 * step,)),
        load_half(values, (first + 5 * step,)),
    )


@_inlined
def _store_all(values: Array, first: int, step: int, vectors: Any) -> None:
    for index in range(len(vectors)):
        store(values, (first + index * step,), vectors[index])


@register_jitable
def _aligned(count: int) -> Array:
    """Zeros that begin on a cache line."""
    spare = np.zeros(count + HALF, np.float32)
    return spare[-np.intp(spare.ctypes.data) // 4 % HALF :]


@register_jitable
def _transform_input(cells: Array, steps: tuple[int, int], channels: int, scratch: Array, points: Array) -> None:
    """`cells` is flat and begins at the tile's first one. `steps` lead to the next row and the next column."""
    for channel in range(0, channels, HALF):
        for column in range(_SIDE):
            six = _load_six(cells, column * steps[1] + channel, steps[0])
            _store_all(scratch, column * HALF, _SIDE * HALF, _to_points(*six))
        for row in range(_SIDE):
            six = _load_six(scratch, row * _SIDE * HALF, HALF)
            _store_all(points, row * _SIDE * channels + channel, channels, _to_points(*six))


@register_jitable
def _copy_padded(x: Array, top: int, left: int, dilation: tuple[int, int], patch: Array) -> None:
    """The cells of a tile that reaches over the map's edge."""
    height, width, channels = x.shape
    for cell in range(POINTS):
        row = top + cell // _SIDE * dilation[0]
        column = left + cell % _SIDE * dilation[1]
        inside = 0 <= row < height and 0 <= column < width
        for channel in range(0, channels, HALF):
            values = load_half(x, (row, column, channel)) if inside else load_half(_ZEROS, (0,))
            store(patch, (cell * channels + channel,), values)


@register_jitable
def _multiply(points: Array, filters: Array, tiles: int, products: Array) -> None:
    _, blocks, channels, _ = filters.shape
    step = POINTS * channels
    for point in range(POINTS):
        for block in range(blocks):
            for tile in range(0, tiles, _GROUP):
                first = tile * POINTS + point
                a = b = c = d = e = f = load_half(_ZEROS, (0,))
                for channel in range(channels):
                    weights = load_half(filters, (point, block, channel, 0))
                    at = first * channels + channel
                    a = a + weights * points[np.uintp(at)]
                    b = b + weights * points[np.uintp(at + step)]
                    c = c + weights * points[np.uintp(at + 2 * step)]
                    d = d + weights * points[np.uintp(at + 3 * step)]
                    e = e + weights * points[np.uintp(at + 4 * step)]
                    f = f + weights * points[np.uintp(at + 5 * step)]
                _store_all(products, (first * blocks + block) * HALF, POINTS * blocks * HALF, (a, b, c, d, e, f))


@register_jitable
def _transform_output(
    products: Array, corner: Array, dilation: tuple[int, int], bias: Array, finish: Any, scratch: Array, out: Array
) -> None:
    height, width, channels = out.shape
    adds, low, high = finish
    top, left = corner
    for channel in range(0, channels, HALF):
        for column in range(_SIDE):
            six = _load_six(products, column * channels + channel, _SIDE * channels)
            _store_all(scratch, column * HALF, _SIDE * HALF, _from_points(*six))
        offset = load_half(bias, (channel,))
        for row in range(TILE):
            results = _from_points(*_load_six(scratch, row * _SIDE * HALF, HALF))
            for column in range(TILE):
                at = (top + row * dilation[0], left + column * dilation[1], channel)
                if at[0] < height and at[1] < width:
                    result = results[column] + offset
                    if adds:
                        result = result + load_half(out, at)
                    store(out, at, minimum(maximum(result, low), high))


@kernel
def convolved(
    start: int,
    stop: int,
    x: Array,
    corners: Array,
    dilation: tuple[int, int],
    filters: Array,
    bias: Array,
    finish: tuple[bool, float, float],
    out: Array,
) -> None:
    """Counted in tiles, whose first cells are `corners`. `finish`: whether to add `out`, and the result's bounds."""
    height, width, channels = x.shape
    outputs = len(bias)
    down, across = dilation
    flat = x.reshape(-1)
    points = _aligned(_BATCH * POINTS * channels)
    products = _aligned(_BATCH * POINTS * outputs)
    scratch = _aligned(POINTS * HALF)
    patch = np.empty(POINTS * channels, x.dtype)
    for first in range(start, stop, _BATCH):
        tiles = min(_BATCH, stop - first)
        for tile in range(tiles):
            top = corners[first + tile, 0] - down
            left = corners[first + tile, 1] - across
            if 0 <= top < height - (_SIDE - 1) * down and 0 <= left < width - (_SIDE - 1) * across:
                cells = flat[(top * width + left) * channels :]
                steps = (down * width * channels, across * channels)
            else:
                _copy_padded(x, top, left, dilation, patch)
                cells = patch
                steps = (_SIDE * channels, channels)
            _transform_input(cells, steps, channels, scratch, points[tile * POINTS * channels :])
        _multiply(points, filters, tiles, products)
        for tile in range(tiles):
            own = products[tile * POINTS * outputs :]
            _transform_output(own, corners[first + tile], dilation, bias, finish, scratch, out)
