"""Normals and colours at the end of a ray: of a textured surface, or of the sky."""

import math
from typing import Any

from numpy import float32, int32, uint8, uint32

from . import world
from .compiler import kernel
from .traversal import ROUND_SIDE, hit_triangle, into_instance
from .vectors import (
    Vector,
    add,
    add_scaled,
    clamp,
    cross,
    divide,
    dot,
    grey,
    into_frame,
    length,
    limit,
    load,
    mix,
    multiply,
    out_of_frame,
    scale,
    subtract,
    unit,
    vector,
)
from .world import Scene, Stock

_ONE = float32(1)
_HALF = float32(0.5)
_MAX_ALBEDO = 0.92


@kernel
def _texel(stock: Stock, index: Any) -> Vector:
    packed = stock.texels[uint32(index)]
    return vector(uint8(packed), uint8(packed >> 8), uint8(packed >> 16))


@kernel
def _bilinear(stock: Stock, first: Any, side: Any, u: Any, v: Any) -> Vector:
    last = float32(side) - float32(1.001)
    x = clamp(u * float32(side) - _HALF, 0, last)
    y = clamp(v * float32(side) - _HALF, 0, last)
    index = first + int32(y) * side + int32(x)
    across = x - float32(int32(x))
    upper = mix(_texel(stock, index), _texel(stock, index + 1), across)
    lower = mix(_texel(stock, index + side), _texel(stock, index + side + 1), across)
    return mix(upper, lower, y - float32(int32(y)))


@kernel
def _mirrored(coordinate: Any) -> Any:
    return abs(coordinate - float32(2) * float32(math.floor(coordinate * _HALF + _HALF)))


@kernel
def sample_texture(stock: Stock, texture: Any, u: Any, v: Any, footprint: Any) -> Vector:
    """Linear light, 0..1, between two mip levels. Coordinates and footprint are in tiles, which repeat mirrored."""
    first = stock.textures[uint32(texture), 0]
    side = stock.textures[uint32(texture), 1]
    while side > 4 and footprint * float32(side) >= float32(2):
        first += side * side
        side >>= 1
    u = _mirrored(float32(u))
    v = _mirrored(float32(v))
    colour = _bilinear(stock, first, side, u, v)
    coarser = clamp(footprint * float32(side) - _ONE, 0, 1)
    if coarser > 0:
        colour = mix(colour, _bilinear(stock, first + side * side, side >> 1, u, v), coarser)
    return scale(multiply(colour, colour), 1 / 255**2)


@kernel
def _modulation(stock: Stock, texture: Any, contrast: Any, colour: Vector) -> Vector:
    return mix(grey(1), divide(colour, load(stock.texture_means[uint32(texture)], 0)), contrast)


@kernel
def _project(a: Vector, facing: Vector, turn: Any) -> Vector:
    """Texture coordinates, along the axis that is nearest to the normal."""
    x = abs(facing[0])
    y = abs(facing[1])
    z = abs(facing[2])
    u = a[1] if x > max(y, z) else a[0]
    v = a[1] if z >= max(x, y) else -a[2]
    cosine = float32(math.cos(turn))
    sine = float32(math.sin(turn))
    return vector(cosine * u + sine * v, cosine * v - sine * u, 0)


@kernel
def surface_at(stock: Stock, scene: Scene, hit: Any, face: Any, point: Vector, ray: Vector) -> tuple[Any, Any, Any]:
    """The true and the smoothed normal, both turned towards the ray, and the material's index."""
    instance = scene.instances[uint32(hit)]
    local = into_instance(instance, subtract(point, load(instance, world.CENTRE)))
    material = int32(instance[world.FIRST_MATERIAL])
    if instance[world.SHAPE] >= 0:
        triangle = stock.triangles[uint32(face)]
        normals = stock.normals[uint32(face)]
        flat = unit(cross(load(triangle, 3), load(triangle, 6)))
        _, u, v = hit_triangle(triangle, local, flat)
        smooth = add_scaled(add_scaled(scale(load(normals, 0), _ONE - u - v), load(normals, 3), u), load(normals, 6), v)
        material = int32(material + stock.parts[uint32(face)])
    elif face == ROUND_SIDE:
        flat = smooth = vector(local[0], local[1], 0)
    else:
        flat = smooth = vector(1 if face == 0 else 0, 1 if face == 1 else 0, 1 if face == 2 else 0)
    flat = unit(out_of_frame(instance, multiply(flat, load(instance, world.INVERSE_SIZE))))
    smooth = unit(out_of_frame(instance, multiply(smooth, load(instance, world.INVERSE_SIZE))))
    flat = scale(flat, -1 if dot(flat, ray) > 0 else 1)
    return flat, scale(smooth, -1 if dot(smooth, flat) < 0 else 1), uint32(material)


@kernel
def albedo_at(
    stock: Stock, instance: Any, material: Any, point: Vector, normal: Vector, ray: Vector, width: Any
) -> Vector:
    """`width` is the ray's, in metres. At a slant its footprint is long, and is covered by several samples."""
    albedo = load(material, world.COLOUR)
    facing = into_frame(instance, normal)
    position = into_frame(instance, point)
    cosine = max(-dot(normal, ray), float32(0.03))
    if material[world.CONTRAST] > 0:
        along = into_frame(instance, scale(add_scaled(ray, normal, cosine), width / cosine))
        if material[world.TILE] > 0:
            stretch = grey(_ONE / material[world.TILE])
            place = multiply(position, stretch)
        else:  # one picture fills each side
            stretch = load(instance, world.INVERSE_SIZE)
            place = into_instance(instance, subtract(point, load(instance, world.CENTRE)))
        uv = add(_project(place, facing, material[world.TURN]), grey(material[world.SHIFT]))
        span = _project(multiply(along, stretch), facing, material[world.TURN])
        u_scale, v_scale, _ = _project(stretch, facing, float32(0))
        taps = float32(int32(min(_ONE / cosine + _HALF, float32(4))))
        footprint = max(width * max(abs(u_scale), abs(v_scale)), length(span) / taps)
        total = grey(0)
        for tap in range(int32(taps)):
            u, v, _ = add_scaled(uv, span, (float32(tap) + _HALF) / taps - _HALF)
            total = add_scaled(total, sample_texture(stock, material[world.TEXTURE], u, v, footprint), _ONE / taps)
        albedo = multiply(albedo, _modulation(stock, material[world.TEXTURE], material[world.CONTRAST], total))
    if material[world.STAIN_CONTRAST] > 0:
        texture = material[world.STAIN_TEXTURE]
        u, v, _ = scale(_project(position, facing, float32(0.4)), _ONE / material[world.STAIN_TILE])
        stain = sample_texture(stock, texture, u, v, width / (float32(math.sqrt(cosine)) * material[world.STAIN_TILE]))
        albedo = multiply(albedo, _modulation(stock, texture, material[world.STAIN_CONTRAST], stain))
    return limit(albedo, _MAX_ALBEDO)


@kernel
def sky_colour(stock: Stock, sky: Any, ray: Vector, spread: Any) -> Vector:
    if sky[world.PANORAMA] >= 0:
        u = (float32(math.atan2(ray[1], ray[0])) + sky[world.SKY_TURN]) * float32(1 / math.pi)
        v = float32(math.acos(clamp(ray[2], -1, 1))) * float32(1 / math.pi)
        return multiply(sample_texture(stock, sky[world.PANORAMA], u, v, spread * _HALF), load(sky, world.HORIZON))
    height = max(ray[2], float32(0))
    haze = (_ONE - height) * (_ONE - height)
    colour = mix(load(sky, world.ZENITH), load(sky, world.HORIZON), haze * haze)
    if sky[world.CLOUD_COVER] > 0:
        reach = sky[world.CLOUD_SCALE] / (height + float32(0.15))
        u, v, _ = add_scaled(grey(sky[world.SKY_TURN]), ray, reach)
        density = sample_texture(stock, sky[world.CLOUD_TEXTURE], u, v, spread * reach * float32(3))[0]
        thickness = (density - _HALF + _HALF * sky[world.CLOUD_COVER]) * float32(5)
        cloud = scale(load(sky, world.CLOUD_COLOUR), _ONE - float32(0.15) * clamp(thickness - _ONE, 0, 4))
        colour = mix(colour, cloud, clamp(thickness, 0, 1) * clamp(height * float32(8), 0, 1))
    return colour
