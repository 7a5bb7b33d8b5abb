"""For numba: small matrix products, written once for float32 and for 16-bit integers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import boolean, float32, int16, int32, intp, uint8
from numba.extending import register_jitable

from .lanes import Lanes, address, inlined, intrinsic, loader, maximum, minimum, store
from .maps import CACHE_LINE

Array = np.ndarray
Finish = tuple[Any, bool, Any, Any]  # the result's gain, whether the output is added to it, and its bounds

BLOCK = 16  # channels that are worked on together
GROUP = 6  # cells or tiles whose sums stay in AVX2's registers together

load_floats = loader(BLOCK)
load_block = loader(BLOCK, lambda dtype: int16 if dtype == uint8 else dtype)


def in_whole_blocks(widths: Iterable[int]) -> bool:
    return all(width % BLOCK == 0 for width in widths)


def _picked(builder: Any, x: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(x, x, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _together(inputs: Any) -> int:
    return 1 if inputs.dtype == float32 else 2


@intrinsic
def _inputs_at_once(_: Any, inputs: Any) -> Any:
    """How many `weighted` takes from this array. The compiler knows it, and so can unroll a loop."""
    return intp(inputs), lambda context, *_: context.get_constant(intp, _together(inputs))


@intrinsic
def weighted(_: Any, weights: Any, weights_index: Any, inputs: Any, inputs_index: Any) -> Any:
    """BLOCK weights times one float32 input. In int16, BLOCK pairs times one pair, which is one x86 instruction."""
    count = _together(inputs)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left = builder.load(address(context, builder, signature.args, values, count * BLOCK), align=1)
        right = builder.load(address(context, builder, signature.args[2:], values[2:], count), align=1)
        if count == 1:
            return builder.fmul(left, _picked(builder, right, [0] * BLOCK), flags=("contract",))
        pair = builder.bitcast(right, ir.VectorType(ir.IntType(32), 1))
        right = builder.bitcast(_picked(builder, pair, [0] * BLOCK), left.type)
        wide = ir.VectorType(ir.IntType(32), 2 * BLOCK)
        products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
        return builder.add(*(_picked(builder, products, list(range(first, 2 * BLOCK, 2))) for first in (0, 1)))

    return Lanes(BLOCK, float32 if count == 1 else int32)(weights, weights_index, inputs, inputs_index), generate


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (x,) = values
        return x if sums.dtype == float32 else builder.sitofp(x, context.get_value_type(signature.return_type))

    return Lanes(BLOCK)(sums), generate


@register_jitable
def aligned(count: int, dtype: Any) -> Array:
    """Zeros that begin on a cache line."""
    spare = np.zeros(count + CACHE_LINE, dtype)
    return spare[-np.intp(spare.ctypes.data) % CACHE_LINE // spare.itemsize :]


@inlined
def multiplied(inputs: Array, first: int, block_step: int, filters: Array, matrix: int, output_block: int) -> Any:
    """A block of sums for each member of a group. In the flat `inputs`, the members' blocks lie side by side."""
    a = b = c = d = e = f = weighted(filters, (0, 0, 0), inputs, (0,)) * 0
    for block in range(filters.shape[2] // (BLOCK * BLOCK)):
        for step in range(BLOCK // _inputs_at_once(inputs)):
            channel = step * _inputs_at_once(inputs)
            which = (matrix, output_block, (block * BLOCK + channel) * BLOCK)
            at = first + block * block_step + channel
            a = a + weighted(filters, which, inputs, (at,))
            b = b + weighted(filters, which, inputs, (at + BLOCK,))
            c = c + weighted(filters, which, inputs, (at + 2 * BLOCK,))
            d = d + weighted(filters, which, inputs, (at + 3 * BLOCK,))
            e = e + weighted(filters, which, inputs, (at + 4 * BLOCK,))
            f = f + weighted(filters, which, inputs, (at + 5 * BLOCK,))
    return a, b, c, d, e, f


@intrinsic
def _holds_codes(_: Any, array: Any) -> Any:
    return boolean(array), lambda context, *_: context.get_constant(boolean, array.dtype == uint8)


@inlined
def finished(result: Any, finish: Finish, out: Array, at: int) -> None:
    """Store a block, which already has its gain and bias, in a flat map. Codes are bounded by their type."""
    _, adds, low, high = finish
    if adds:
        result = result + load_floats(out, (at,))
    store(out, (at,), result if _holds_codes(out) else minimum(maximum(result, low), high))
