"""For numba: the inner step of a matrix product, written once for float32 and for 16-bit integers."""

from typing import Any

from llvmlite import ir
from numba import float32, int16, int32, intp, uint8

from .lanes import Lanes, address, intrinsic, loader

BLOCK = 16  # channels that are worked on together

load_floats = loader(BLOCK)
load_block = loader(BLOCK, lambda dtype: int16 if dtype == uint8 else dtype)


def _picked(builder: Any, x: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(x, x, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _together(inputs: Any) -> int:
    return 1 if inputs.dtype == float32 else 2


@intrinsic
def inputs_at_once(_: Any, inputs: Any) -> Any:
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
