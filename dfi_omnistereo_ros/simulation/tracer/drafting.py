"""Quick pictures for the CPU: textures under direct light, with no shadows, bounces or reflections."""

from typing import Any

from numpy import float32

from . import world
from .compiler import kernel
from .shading import sample_ray, unshadowed
from .surfaces import albedo_at, sky_colour, surface_at
from .traversal import FAR, trace
from .vectors import add, add_scaled, grey, load, multiply, out_of_frame


@kernel
def _is_outline(sides: Any, y: int, x: int) -> bool:
    above = sides[max(y - 1, 0), x]
    below = sides[min(y + 1, sides.shape[0] - 1), x]
    left = sides[y, max(x - 1, 0)]
    right = sides[y, min(x + 1, sides.shape[1] - 1)]
    return min(above, below, left, right) != sides[y, x] or max(above, below, left, right) != sides[y, x]


@kernel
def draft(arguments: Any, y: int, x: int, stack: Any) -> None:
    """A pass with `grid` 1 draws each pixel and numbers the side that it sees. A finer one draws the outlines anew."""
    stock, scene, pose, rays, colours, distances, sides, grid = arguments
    if grid > 1 and not _is_outline(sides, y, x):
        return
    origin = load(pose, world.CENTRE)
    total = grey(0)
    for sample in range(grid * grid):
        ray, spread = sample_ray(rays, grid, y * grid + sample // grid, x * grid + sample % grid)
        ray = out_of_frame(pose, ray)
        distance, hit, face = trace(stock, scene, origin, ray, FAR, False, stack)
        side = 4 * hit
        if hit < 0:
            colour = sky_colour(stock, scene.sky, ray, spread)
        else:
            instance = scene.instances[hit]
            point = add_scaled(origin, ray, distance)
            flat, normal, index = surface_at(stock, scene, hit, face, point, ray)
            material = scene.materials[index]
            light = unshadowed(scene.lamps, 0, len(scene.lamps), point, normal, ray, float32(0), float32(0))[0]
            light = add(add(light, load(scene.sky, world.AMBIENT)), grey(material[world.GLOW]))
            colour = multiply(light, albedo_at(stock, instance, material, point, flat, ray, spread * distance))
            side += face if instance[world.SHAPE] < 0 else 0
        total = add_scaled(total, colour, 1 / (grid * grid))
        if grid == 1:
            distances[y, x] = distance
            sides[y, x] = side
    colours[y, x, 0], colours[y, x, 1], colours[y, x, 2] = total
