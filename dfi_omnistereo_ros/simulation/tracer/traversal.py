"""Finds what a ray hits, in a hierarchy of instances, each a box, a cylinder or a mesh with its own hierarchy."""

import math
from typing import Any

from numpy import float32, int32, uint16, uint32

from .compiler import kernel
from .vectors import Vector, add, add_scaled, cross, divide, dot, grey, into_frame, load, multiply, scale, subtract
from .world import (
    BOX,
    CENTRE,
    DONE,
    FIRST_LEAF,
    GRID_STEPS,
    INVERSE_SIZE,
    LEAVE_MESH,
    MAX_LEAF_SIZE,
    SHAPE,
    WORLD_EXTENT,
    Scene,
    Stock,
)

FAR = float32(1e9)
ROUND_SIDE = 3  # the face of a cylinder; faces 0 to 2 are normal to that axis
_ZERO = float32(0)
_HALF = float32(0.5)
_TINY = float32(1e-12)
_SEAM = float32(1e-5)  # triangles overlap by this share, so that no ray slips between two


@kernel
def into_instance(instance: Any, offset: Vector) -> Vector:
    return multiply(into_frame(instance, offset), load(instance, INVERSE_SIZE))


@kernel
def _reciprocal(ray: Vector) -> Vector:
    x = ray[0] if abs(ray[0]) > _TINY else _TINY
    y = ray[1] if abs(ray[1]) > _TINY else _TINY
    z = ray[2] if abs(ray[2]) > _TINY else _TINY
    return divide(grey(1), (x, y, z))


@kernel
def _grid_ray(origin: Vector, ray: Vector, extent: float) -> tuple[Vector, Vector]:
    """A ray meets the plane at grid coordinate g after g · slope + offset."""
    inverse = _reciprocal(ray)
    return scale(inverse, extent / GRID_STEPS), multiply(subtract(grey(-extent / 2), origin), inverse)


@kernel
def _words(nodes: Any, row: Any) -> tuple[Any, Any, Any, Any]:
    return nodes[row, 0], nodes[row, 1], nodes[row, 2], nodes[row, 3]


@kernel
def _field(word: Any, index: int) -> Any:
    return float32(uint16(word >> (16 * index)))


@kernel
def _entry(low: Vector, high: Vector, slope: Vector, offset: Vector, reach: Any) -> Any:
    """Where a ray enters a node's box, or FAR."""
    x0, y0, z0 = add(multiply(low, slope), offset)
    x1, y1, z1 = add(multiply(high, slope), offset)
    near = max(max(min(x0, x1), min(y0, y1)), max(min(z0, z1), _ZERO))
    far = min(min(max(x0, x1), max(y0, y1)), min(max(z0, z1), reach))
    return near if near <= far else FAR


@kernel
def _hit_solid(origin: Vector, ray: Vector, is_box: bool) -> tuple[Any, Any]:
    """The distance to the unit box or cylinder, and the face. From inside, that is the way out."""
    inverse = _reciprocal(ray)
    middle = multiply(scale(origin, -1), inverse)
    near = middle[2] - _HALF * abs(inverse[2])
    far = middle[2] + _HALF * abs(inverse[2])
    near_face = far_face = 2
    if is_box:
        for axis, centre, half in ((0, middle[0], abs(inverse[0])), (1, middle[1], abs(inverse[1]))):
            if centre - _HALF * half > near:
                near = centre - _HALF * half
                near_face = axis
            if centre + _HALF * half < far:
                far = centre + _HALF * half
                far_face = axis
    else:
        # Measured from the closest approach, which stays exact for thin things far away.
        speed = ray[0] * ray[0] + ray[1] * ray[1] + _TINY
        closest = -(origin[0] * ray[0] + origin[1] * ray[1]) / speed
        x, y, _ = add_scaled(origin, ray, closest)
        room = _HALF * _HALF - x * x - y * y
        if room < _ZERO:
            return FAR, 0
        half = float32(math.sqrt(room / speed))
        if closest - half > near:
            near = closest - half
            near_face = ROUND_SIDE
        if closest + half < far:
            far = closest + half
            far_face = ROUND_SIDE
    if near > far or far <= _ZERO:
        return FAR, 0
    return (near, near_face) if near > _ZERO else (far, far_face)


@kernel
def hit_triangle(triangle: Any, origin: Vector, ray: Vector) -> Vector:
    """The distance to the triangle's plane, and the shares of its two edges there (Möller and Trumbore)."""
    first_edge = load(triangle, 3)
    second_edge = load(triangle, 6)
    offset = subtract(origin, load(triangle, 0))
    p = cross(ray, second_edge)
    q = cross(offset, first_edge)
    determinant = dot(first_edge, p)
    if abs(determinant) < _TINY * _TINY:
        return FAR, _ZERO, _ZERO
    return scale((dot(second_edge, q), dot(offset, p), dot(ray, q)), float32(1) / determinant)


@kernel
def trace(
    stock: Stock, scene: Scene, origin: Vector, ray: Vector, reach: Any, any_hit: bool, stack: Any
) -> tuple[Any, Any, Any]:
    """The distance, the instance (−1 for none within `reach`) and its face or triangle."""
    distance = float32(reach)
    hit = face = entered = int32(-1)
    local_origin = origin
    local_ray = ray
    slope, offset = _grid_ray(origin, ray, WORLD_EXTENT)
    stack[0] = DONE
    top = uint32(0)
    node = int32(0)
    while node != DONE:
        while node >= 0:
            row = uint32(node)
            a, b, c, children = _words(scene.nodes, row) if entered < 0 else _words(stock.nodes, row)
            low = _field(a, 0), _field(a, 1), _field(a, 2)
            high = _field(a, 3), _field(b, 0), _field(b, 1)
            left = _entry(low, high, slope, offset, distance)
            low = _field(b, 2), _field(b, 3), _field(c, 0)
            high = _field(c, 1), _field(c, 2), _field(c, 3)
            right = _entry(low, high, slope, offset, distance)
            if min(left, right) == FAR:
                node = stack[top]
                top = uint32(top - 1)
            else:
                node = int32(children) if left <= right else int32(children >> 32)
                if max(left, right) < FAR:
                    top = uint32(top + 1)
                    stack[top] = int32(children >> 32) if left <= right else int32(children)
        if node == DONE:
            break
        leaf = uint32(FIRST_LEAF - node)
        first = uint32(leaf // uint32(MAX_LEAF_SIZE))
        if node == LEAVE_MESH:
            entered = int32(-1)
            slope, offset = _grid_ray(origin, ray, WORLD_EXTENT)
        elif entered < 0:
            instance = scene.instances[first]
            local_origin = into_instance(instance, subtract(origin, load(instance, CENTRE)))
            local_ray = into_instance(instance, ray)
            shape = int32(instance[SHAPE])
            if shape >= 0:
                entered = int32(first)
                slope, offset = _grid_ray(local_origin, local_ray, 1.0)
                stack[uint32(top + 1)] = LEAVE_MESH
                top = uint32(top + 2)
                stack[top] = shape
            else:
                found, side = _hit_solid(local_origin, local_ray, shape == BOX)
                if found < distance:
                    distance = found
                    hit = int32(first)
                    face = int32(side)
        else:
            for index in range(first, first + (leaf & (MAX_LEAF_SIZE - 1)) + 1):
                found, u, v = hit_triangle(stock.triangles[uint32(index)], local_origin, local_ray)
                if min(min(u, v), float32(1) - u - v) >= -_SEAM and _ZERO < found < distance:
                    distance = found
                    hit = entered
                    face = int32(index)
        if any_hit and hit >= 0:
            break
        node = stack[top]
        top = uint32(top - 1)
    return distance, hit, face
