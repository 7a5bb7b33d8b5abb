"""For numba: values in vector registers. A whole vector is 32 float32 values: one cell's channels, or its levels.

`+`, `-`, `*` and `/` work lane by lane, and a scalar stands for all lanes. LLVM splits them to suit the processor.
Left to itself, it vectorizes no exponential and keeps no sum of vectors in registers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, float32, int64, intp, types, uint8, uint16
from numba.core import cgutils
from numba.extending import models, overload, register_jitable, register_model

LANES = 32
intrinsic: Callable[..., Any] = extending.intrinsic  # its type stubs do not know that callers leave out an argument
inlined = register_jitable(forceinline=True)
_FLAGS = ("contract", "reassoc")


class Lanes(types.Type):
    def __init__(self, count: int = LANES, dtype: Any = float32):
        super().__init__(f"{count} lanes of {dtype}")
        self.count = count
        self.dtype = dtype


register_model(Lanes)(
    lambda manager, kind: models.PrimitiveModel(
        manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count)
    )
)


def _integers_like(x: Any, bits: int = 32) -> Any:
    return ir.VectorType(ir.IntType(bits), x.type.count)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{arguments[-1].type.count}f32")
    return builder.call(function, arguments, fastmath=() if name.startswith("lrint") else (*_FLAGS, "nnan"))


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: Lanes) -> Any:
    if kind == wanted:
        return value
    zeros = context.get_value_type(wanted)(None)
    first = builder.insert_element(zeros, context.cast(builder, value, kind, wanted.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _integers_like(first)(None))


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


def _binary(emit: Callable[..., Any], result: Any = None) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = _lanes_among(*signature.args)
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, kind, wanted) for value, kind in operands))

    return intrinsic(lambda _, left, right: ((result or _lanes_among(left, right))(left, right), generate))


def _unary(emit: Callable[..., Any], result: Any = None) -> Any:
    return intrinsic(lambda _, x: ((result or x)(x), lambda _, builder, __, values: emit(builder, *values)))


def _define(symbol: Any, on_floats: str, on_integers: str) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        if isinstance(left.type.element, ir.IntType):
            return getattr(builder, on_integers)(left, right)
        return getattr(builder, on_floats)(left, right, flags=_FLAGS)

    apply = _binary(emit)
    overload(symbol)(lambda left, right: _lanes_among(left, right) and (lambda left, right: apply(left, right)))


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")


def _first_equal(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("==", left, right), ir.IntType(left.type.count))
    return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), ir.IntType(64))


def _power_of_two(builder: Any, whole: Any) -> Any:
    integers = _integers_like(whole)
    exponent = builder.add(builder.fptosi(whole, integers), integers(127))
    return builder.bitcast(builder.shl(exponent, integers(23)), whole.type)


maximum = _binary(lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right))
minimum = _binary(lambda builder, left, right: builder.select(builder.fcmp_ordered("<", left, right), left, right))
first_equal = _binary(_first_equal, int64)
total = _unary(
    lambda builder, x: _call(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(-0.0), x), float32
)
largest = _unary(lambda builder, x: _call(builder, "vector.reduce.fmax", ir.FloatType(), x), float32)
_rounded = _unary(lambda builder, x: _call(builder, "rint", x.type, x))
_two_to_the = _unary(_power_of_two)


def address(context: Any, builder: Any, kinds: Any, values: Any, count: int) -> Any:
    """Of `count` elements from an index on. `kinds` and `values` begin with the array's and the index's."""
    indices = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    array = context.make_array(kinds[0])(context, builder, values[0])
    first = cgutils.get_item_pointer(
        context, builder, kinds[0], array, [context.cast(builder, *pair, intp) for pair in indices]
    )
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kinds[0].dtype), count).as_pointer())


def loader(count: int, dtype_for: Callable[[Any], Any] = lambda _: float32) -> Any:
    """Makes `load(array, index)`, which reads along the last axis and checks no bounds.

    NumPy has no bfloat16, so uint16 arrays hold its bits.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x = builder.load(address(context, builder, signature.args, values, count), align=1)
        result = context.get_value_type(signature.return_type)
        if signature.args[0].dtype == uint16:
            return builder.bitcast(builder.shl(builder.zext(x, _integers_like(x)), _integers_like(x)(16)), result)
        if signature.args[0].dtype == uint8:
            return builder.uitofp(x, result) if signature.return_type.dtype == float32 else builder.zext(x, result)
        return x

    return intrinsic(lambda _, array, index: (Lanes(count, dtype_for(array.dtype))(array, index), generate))


load = loader(LANES)


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """For a uint8 array, floats are rounded and held within its range."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        x = values[2]
        integers = _integers_like(x)
        if array.dtype == uint16:
            rounded = builder.add(builder.bitcast(x, integers), integers(1 << 15))
            x = builder.trunc(builder.lshr(rounded, integers(16)), _integers_like(x, 16))
        elif array.dtype == uint8:
            if lanes.dtype == float32:
                x = _call(builder, f"lrint.v{lanes.count}i32", integers, x)
                x = builder.select(builder.icmp_signed(">", x, integers(0)), x, integers(0))
                x = builder.select(builder.icmp_signed("<", x, integers(255)), x, integers(255))
            x = builder.trunc(x, _integers_like(x, 8))
        builder.store(x, address(context, builder, signature.args, values, lanes.count), align=1)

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
