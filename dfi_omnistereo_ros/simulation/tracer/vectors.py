"""Vectors as tuples of three float32, which stay in registers on either device."""

import math
from typing import Any

from numpy import float32

from .compiler import kernel

Vector = tuple[Any, Any, Any]


@kernel
def vector(x: Any, y: Any, z: Any) -> Vector:
    return float32(x), float32(y), float32(z)


@kernel
def grey(level: Any) -> Vector:
    return vector(level, level, level)


@kernel
def load(row: Any, first: Any) -> Vector:
    return vector(row[first], row[first + 1], row[first + 2])


@kernel
def load_planes(planes: Any, first: int, y: int, x: int) -> Vector:
    return planes[first, y, x], planes[first + 1, y, x], planes[first + 2, y, x]


@kernel
def store_planes(planes: Any, first: int, y: int, x: int, value: Vector) -> None:
    planes[first, y, x] = value[0]
    planes[first + 1, y, x] = value[1]
    planes[first + 2, y, x] = value[2]


@kernel
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def multiply(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel
def divide(a: Vector, b: Vector) -> Vector:
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]


@kernel
def scale(a: Vector, factor: Any) -> Vector:
    return multiply(a, grey(factor))


@kernel
def add_scaled(a: Vector, b: Vector, factor: Any) -> Vector:
    return add(a, scale(b, factor))


@kernel
def mix(a: Vector, b: Vector, share: Any) -> Vector:
    return add_scaled(a, subtract(b, a), share)


@kernel
def clamp(value: Any, low: Any, high: Any) -> Any:
    return min(max(float32(value), float32(low)), float32(high))


@kernel
def limit(a: Vector, high: Any) -> Vector:
    return clamp(a[0], 0, high), clamp(a[1], 0, high), clamp(a[2], 0, high)


@kernel
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def length(a: Vector) -> Any:
    return math.sqrt(dot(a, a) + float32(1e-30))


@kernel
def unit(a: Vector) -> Vector:
    return scale(a, float32(1) / length(a))


@kernel
def into_frame(frame: Any, a: Vector) -> Vector:
    """`frame` begins with its three axes."""
    return dot(load(frame, 0), a), dot(load(frame, 3), a), dot(load(frame, 6), a)


@kernel
def out_of_frame(frame: Any, a: Vector) -> Vector:
    return add_scaled(add_scaled(scale(load(frame, 0), a[0]), load(frame, 3), a[1]), load(frame, 6), a[2])
