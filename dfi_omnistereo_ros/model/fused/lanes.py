"""For numba: 32 float32 values in vector registers. That is one cell's channels, or its levels.

`+`, `-`, `*` and `/` work lane by lane, and a scalar stands for all lanes. LLVM splits them to suit the processor.
Half vectors have only those four, `minimum` and `maximum`.
Left to itself, LLVM vectorizes no exponential and keeps no sum of vectors in registers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import float32, int64, intp, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

LANES = 32
HALF = LANES // 2
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_BFLOAT = ir.IntType(16)  # NumPy has no bfloat16, so uint16 arrays hold its bits
_intrinsic: Callable[..., Any] = intrinsic  # callers leave out the first argument, which its type stubs do not know
_FLAGS = ("contract", "reassoc")


class _Lanes(types.Type):
    def __init__(self, count: int):
        super().__init__(f"lanes{count}")
        self.count = count


_LANES = _Lanes(LANES)
register_model(_Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(ir.FloatType(), kind.count))
)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{arguments[-1].type.count}f32")
    return builder.call(function, arguments, fastmath=(*_FLAGS, "nnan"))


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: _Lanes) -> Any:
    if kind == wanted:
        return value
    floats = context.get_value_type(wanted)
    first = builder.insert_element(floats(None), context.cast(builder, value, kind, float32), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), wanted.count)(None))


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)


def _binary(emit: Callable[..., Any], result: Any = None) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = _lanes_among(*signature.args)
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, kind, wanted) for value, kind in operands))

    return _intrinsic(lambda _, left, right: ((result or _lanes_among(left, right))(left, right), generate))


def _unary(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    return _intrinsic(lambda _, lanes: (result(_LANES), lambda _, builder, __, values: emit(builder, *values)))


def _define(symbol: Any, instruction: str) -> None:
    apply = _binary(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=_FLAGS))
    overload(symbol)(lambda left, right: _lanes_among(left, right) and (lambda left, right: apply(left, right)))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _first_equal(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("==", left, right), ir.IntType(LANES))
    return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), ir.IntType(64))


def _power_of_two(builder: Any, whole: Any) -> Any:
    exponent = builder.add(builder.fptosi(whole, _INTEGERS), _INTEGERS(127))
    return builder.bitcast(builder.shl(exponent, _INTEGERS(23)), _FLOATS)


maximum = _binary(lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right))
minimum = _binary(lambda builder, left, right: builder.select(builder.fcmp_ordered("<", left, right), left, right))
first_equal = _binary(_first_equal, int64)
total = _unary(
    lambda builder, x: _call(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(-0.0), x), float32
)
largest = _unary(lambda builder, x: _call(builder, "vector.reduce.fmax", ir.FloatType(), x), float32)
_rounded = _unary(lambda builder, x: _call(builder, "rint", _FLOATS, x))
_two_to_the = _unary(_power_of_two)


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int) -> Any:
    """Of `count` values that start at an array's index."""
    array_kind, index_kinds = signature.args[:2]
    indices = zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    array = context.make_array(array_kind)(context, builder, values[0])
    first = cgutils.get_item_pointer(
        context, builder, array_kind, array, [context.cast(builder, *pair, intp) for pair in indices]
    )
    return builder.bitcast(first, ir.VectorType(context.get_data_type(array_kind.dtype), count).as_pointer())


def _loader(count: int) -> Any:
    """From a float32, bfloat16 or uint8 array, along its last axis. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.load(_address(context, builder, signature, values, count), align=1)
        floats = ir.VectorType(ir.FloatType(), count)
        if lanes.type.element == _BFLOAT:
            return builder.bitcast(builder.shl(builder.zext(lanes, _INTEGERS), _INTEGERS(16)), floats)
        return lanes if lanes.type == floats else builder.uitofp(lanes, floats)

    return _intrinsic(lambda _, array, index: (_Lanes(count)(array, index), generate))


load = _loader(LANES)
load_half = _loader(HALF)


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """For a uint8 array, values are rounded and held within its range."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        x = values[2]
        floats = x.type
        integers = ir.VectorType(ir.IntType(32), floats.count)
        address = _address(context, builder, signature, values, floats.count)
        stored = ir.VectorType(context.get_data_type(array.dtype), floats.count)
        if stored.element == _BFLOAT:
            rounded = builder.add(builder.bitcast(x, integers), integers(1 << 15))
            x = builder.trunc(builder.lshr(rounded, integers(16)), stored)
        elif stored != floats:
            x = _call(builder, "minnum", floats, _call(builder, "maxnum", floats, x, floats(0.0)), floats(255.0))
            x = builder.trunc(builder.fptosi(_call(builder, "rint", floats, x), integers), stored)
        builder.store(x, address, align=1)

    return types.none(array, index, lanes), generate


@register_jitable
def exp(x: Any) -> Any:
    """To float32's precision, for x within ±80; beyond that it stays constant."""
    x = minimum(maximum(x, -80.0), 80.0)
    whole = _rounded(x * (1 / math.log(2)))
    rest = x - whole * math.log(2)
    series = 1 + rest * (1 + rest * (1 / 2 + rest * (1 / 6 + rest * (1 / 24 + rest * (1 / 120 + rest * (1 / 720))))))
    return series * _two_to_the(whole)


@register_jitable
def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(0 - x))


@register_jitable
def tanh(x: Any) -> Any:
    return sigmoid(x * 2) * 2 - 1
