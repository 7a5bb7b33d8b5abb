"""Follows one path for each sample. What is exact and what is noisy go into separate planes, for the denoiser.

The lamps' light is summed exactly, as if nothing cast a shadow. Only the share that arrives is estimated, by one ray.
"""

import math
from typing import Any

from numpy import float32, int64, uint32

from . import world
from .compiler import kernel
from .surfaces import albedo_at, sky_colour, surface_at
from .traversal import FAR, trace
from .vectors import (
    Vector,
    add,
    add_scaled,
    clamp,
    dot,
    grey,
    length,
    limit,
    load,
    mix,
    multiply,
    out_of_frame,
    scale,
    store_planes,
    subtract,
    unit,
    vector,
)
from .world import Scene, Stock

# Exact planes. A colour is EMITTED + ALBEDO · BOUNCED + MIRROR · MIRRORED + SUN · SUN_SHARE + LAMPS · LAMP_SHARE.
EMITTED = 0
ALBEDO = 3
MIRROR = 6
SUN = 9
LAMPS = 12
OFFSET = 15  # from the camera
NORMAL = 18
BLUR = 21  # the roughness of a mirror, or −1
EXACT_PLANES = 22
# Noisy planes.
BOUNCED = 0
MIRRORED = 3
SUN_SHARE = 6
LAMP_SHARE = 7
NOISY_PLANES = 8

MAX_MIRROR_ROUGHNESS = float32(0.25)
_MAX_BOUNCED = 2.5  # brighter finds are too rare to average out
_MAX_HIGHLIGHT = float32(40)
_BOUNCE_SPREAD = float32(0.1)
_LAMP_SHARE_IN_MIRRORS = float32(0.6)
_ONE = float32(1)
_ZERO = float32(0)
# Steps in x and y of a lattice for each random number, in 2⁻³² turns. Neighbours then cover each range evenly, and
# their mean converges faster than that of independent numbers.
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53)
_LATTICE = tuple(int(math.sqrt(prime) % 1 * 2**32) for prime in _PRIMES)


@kernel
def _random(sample: Any, dimension: int) -> Any:
    y, x, seed = sample
    turns = x * _LATTICE[2 * dimension] + y * _LATTICE[2 * dimension + 1] + seed * _LATTICE[15 - dimension]
    return float32(uint32(turns) >> 8) * float32(2.0**-24)


@kernel
def _on_sphere(u: Any, v: Any) -> Vector:
    z = _ONE - float32(2) * u
    radius = float32(math.sqrt(max(_ONE - z * z, _ZERO)))
    angle = float32(2 * math.pi) * v
    return vector(radius * math.cos(angle), radius * math.sin(angle), z)


@kernel
def _lifted(point: Vector, normal: Vector, distance: Any) -> Vector:
    """Clear of the surface, despite rounding."""
    return add_scaled(point, normal, float32(5e-4) + float32(2e-5) * distance)


@kernel
def unshadowed(
    lamps: Any, first: int, last: int, point: Vector, normal: Vector, ray: Vector, roughness: Any, choice: Any
) -> tuple[Vector, Vector, int]:
    """Diffuse light and GGX highlights from some lamps, and one lamp drawn by its share of them (−1 if none shines)."""
    diffuse = glossy = grey(0)
    total = _ZERO
    chosen = -1
    for index in range(first, last):
        lamp = lamps[uint32(index)]
        offset = subtract(load(lamp, 0), point)
        inverse = _ONE / length(offset)
        towards = scale(offset, inverse)
        cosine = dot(towards, normal)
        beam = _ONE + lamp[world.LAMP_DOWNWARD] * (max(towards[2], _ZERO) - _ONE)
        size = lamp[world.LAMP_RADIUS] * inverse
        light = scale(load(lamp, world.LAMP_COLOUR), cosine * beam * inverse * inverse / (_ONE + size * size))
        weight = light[0] + light[1] + light[2]
        if weight <= _ZERO:
            continue
        diffuse = add(diffuse, light)
        if roughness > _ZERO:
            halfway = unit(subtract(towards, ray))
            aligned = dot(halfway, normal)
            slope = roughness * roughness + float32(0.1) * size * size
            falloff = aligned * aligned * (slope - _ONE) + _ONE
            masking = max(dot(halfway, towards), float32(0.4))
            lobe = slope / (float32(4) * falloff * falloff * masking * masking + float32(1e-12))
            glossy = add_scaled(glossy, light, min(lobe, _MAX_HIGHLIGHT))
        total += weight
        share = weight / total
        if choice < share or chosen < 0:
            chosen = index
            choice = choice / share
        else:
            choice = (choice - share) / max(_ONE - share, float32(1e-6))
    return diffuse, glossy, chosen


@kernel
def _arrives(stock: Stock, scene: Scene, lamp: int, point: Vector, jitter: Vector, stack: Any) -> Any:
    """1 if a point of the lamp, a level disc, is in sight; else 0."""
    if lamp < 0:
        return _ZERO
    row = scene.lamps[uint32(lamp)]
    offset = subtract(add_scaled(load(row, 0), vector(jitter[0], jitter[1], 0), row[world.LAMP_RADIUS]), point)
    return _ONE if trace(stock, scene, point, unit(offset), length(offset), True, stack)[1] < 0 else _ZERO


@kernel
def _incoming(
    stock: Stock, scene: Scene, origin: Vector, ray: Vector, bounces: int, mirrored: bool, sample: Any, stack: Any
) -> Vector:
    """The light that comes back along a ray. An even ambient light stands in for bounces after the last.

    Glowing things show in mirrors only: their lamps already light the scene.
    """
    light = grey(0)
    carried = grey(1)
    spread = float32(0.004) if mirrored else _BOUNCE_SPREAD
    for bounce in range(bounces):
        distance, hit, face = trace(stock, scene, origin, ray, FAR, False, stack)
        if hit < 0:
            return add(light, multiply(carried, sky_colour(stock, scene.sky, ray, spread)))
        point = add_scaled(origin, ray, distance)
        normal, _, index = surface_at(stock, scene, hit, face, point, ray)
        material = scene.materials[index]
        albedo = load(material, world.COLOUR)
        if mirrored:
            width = spread * (distance + _ONE)
            albedo = albedo_at(stock, scene.instances[uint32(hit)], material, point, normal, ray, width)
            light = add_scaled(light, albedo, material[world.GLOW])
        carried = multiply(carried, albedo)
        origin = _lifted(point, normal, distance)
        y, x, seed = sample
        onward = (y + bounce * x, x, seed + bounce + 1)
        for group in range(2):
            last = 1 if group == 0 else len(scene.lamps)
            direct, _, lamp = unshadowed(scene.lamps, group, last, origin, normal, ray, _ZERO, _random(onward, 5))
            share = _LAMP_SHARE_IN_MIRRORS  # a sharp mirror is not denoised
            if group == 0 or not mirrored:
                share = _arrives(stock, scene, lamp, origin, grey(0), stack)
            light = add_scaled(light, multiply(carried, direct), share)
        ray = unit(add_scaled(normal, _on_sphere(_random(onward, 6), _random(onward, 7)), 0.999))
    return add(light, multiply(carried, load(scene.sky, world.AMBIENT)))


@kernel
def sample_ray(rays: Any, grid: int, y: int, x: int) -> tuple[Vector, Any]:
    """The direction and the angular width of a sample. A pixel has `grid` × `grid` of them, in a rotated pattern."""
    row = y // grid
    column = x // grid
    centre = load(rays[row, column], 0)
    upper = max(min(row, rays.shape[0] - 2), 0)
    left = max(min(column, rays.shape[1] - 2), 0)
    down = subtract(load(rays[min(upper + 1, rays.shape[0] - 1), column], 0), load(rays[upper, column], 0))
    across = subtract(load(rays[row, min(left + 1, rays.shape[1] - 1)], 0), load(rays[row, left], 0))
    step = _ONE / float32(grid)
    v = (float32(y - row * grid) + float32(0.5)) * step - float32(0.5)
    u = (float32(x - column * grid) + float32(0.5)) * step - float32(0.5)
    ray = add_scaled(add_scaled(centre, down, v + u * step), across, u - v * step)
    return unit(ray), length(down) * (float32(0.2) + float32(0.8) * step)


@kernel
def shade(arguments: Any, y: int, x: int, stack: Any) -> None:
    stock, scene, pose, rays, exact, noisy, grid, bounces, seed = arguments
    sample = (int64(y), int64(x), seed)
    origin = load(pose, world.CENTRE)
    ray, spread = sample_ray(rays, grid, y, x)
    ray = out_of_frame(pose, ray)
    distance, hit, face = trace(stock, scene, origin, ray, FAR, False, stack)
    if hit < 0:
        for plane in range(EXACT_PLANES):
            exact[plane, y, x] = 0
        for plane in range(NOISY_PLANES):
            noisy[plane, y, x] = 0
        store_planes(exact, EMITTED, y, x, sky_colour(stock, scene.sky, ray, spread))
        return
    point = add_scaled(origin, ray, distance)
    flat, normal, index = surface_at(stock, scene, hit, face, point, ray)
    material = scene.materials[index]
    albedo = albedo_at(stock, scene.instances[uint32(hit)], material, point, flat, ray, spread * distance)
    point = _lifted(point, flat, distance)
    specular = material[world.SPECULAR]
    roughness = material[world.ROUGHNESS] if specular > _ZERO else _ZERO
    is_mirror = _ZERO < roughness < MAX_MIRROR_ROUGHNESS
    grazing = _ONE - clamp(-dot(normal, ray), 0, 1)
    fresnel = specular + (_ONE - specular) * grazing * grazing * grazing * grazing * grazing * float32(0.7)
    fresnel = fresnel if is_mirror else _ZERO
    tint = mix(grey(1), albedo, clamp(specular * float32(2) - float32(0.3), 0, 1))  # metals colour what they mirror
    store_planes(exact, EMITTED, y, x, scale(albedo, material[world.GLOW]))
    albedo = scale(albedo, _ONE - fresnel)
    store_planes(exact, ALBEDO, y, x, albedo)
    store_planes(exact, MIRROR, y, x, scale(tint, fresnel))
    store_planes(exact, OFFSET, y, x, scale(ray, distance))
    store_planes(exact, NORMAL, y, x, normal)
    exact[BLUR, y, x] = roughness if is_mirror else -_ONE

    jitter = _on_sphere(_random(sample, 3), _random(sample, 4))
    for group in range(2):
        last = 1 if group == 0 else len(scene.lamps)
        diffuse, glossy, lamp = unshadowed(scene.lamps, group, last, point, normal, ray, roughness, _random(sample, 2))
        direct = add_scaled(multiply(albedo, diffuse), multiply(tint, glossy), specular)
        store_planes(exact, SUN + 3 * group, y, x, direct)
        noisy[SUN_SHARE + group, y, x] = _arrives(stock, scene, lamp, point, jitter, stack)

    scatter = _on_sphere(_random(sample, 0), _random(sample, 1))
    for path in range(2):
        mirrored = path == 1
        if mirrored:
            onward = add_scaled(add_scaled(ray, normal, float32(-2) * dot(normal, ray)), scatter, roughness)
        else:
            onward = add_scaled(normal, scatter, 0.999)
        onward = unit(add_scaled(onward, flat, float32(-2) * min(dot(onward, flat), _ZERO)))
        depth = int(is_mirror) if mirrored else bounces
        light = _incoming(stock, scene, point, onward, depth, mirrored, sample, stack)
        store_planes(noisy, BOUNCED + 3 * path, y, x, limit(light, 30.0 if mirrored else _MAX_BOUNCED))


@kernel
def measure(arguments: Any, y: int, x: int, stack: Any) -> None:
    """The distance along a pixel's central ray."""
    stock, scene, pose, rays, distances = arguments
    ray = out_of_frame(pose, load(rays[y, x], 0))
    distances[y, x] = trace(stock, scene, load(pose, world.CENTRE), ray, FAR, False, stack)[0]
