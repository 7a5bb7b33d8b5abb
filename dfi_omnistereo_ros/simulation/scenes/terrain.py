"""Floors with drops, platforms, stairs and ramps."""

import math

from .builder import Area, Builder, Place
from .materials import Material
from .textures import log_uniform, pick

DEPTH = 4.0  # floors and walls reach this far down


def lay_floor(builder: Builder, area: Area, material: Material) -> None:
    """At height 0, around the builder's other levels."""
    pieces = [area]
    for hole, _ in builder.levels:
        pieces = [rest for piece in pieces for rest in _without(piece, hole)]
    for piece in pieces:
        builder.slab(piece, -DEPTH, 0, material)


def _without(area: Area, hole: Area) -> list[Area]:
    if not area.overlaps(hole):
        return [area]
    west = max(area.west, hole.west)
    east = min(area.east, hole.east)
    pieces = [
        area._replace(east=west),
        area._replace(west=east),
        Area(west, area.south, east, hole.south),
        Area(west, hole.north, east, area.north),
    ]
    return [piece for piece in pieces if min(piece.size) > 0]


def change_level(
    place: Place, length: float, width: float, rise: float, run: float, steps: int, floor: Material
) -> None:
    """The floor ahead of `place`, which faces along an axis, rises over `run` by `steps`, or by a ramp if that is 0."""
    builder = place.builder

    def stretch(start: float, end: float) -> Area:
        return place.moved(((start + end) / 2, 0, 0)).footprint(end - start, width)

    builder.levels.append((stretch(0, length), rise))
    builder.slab(stretch(run, length), -DEPTH, rise, floor)
    builder.taken.append(stretch(-0.05, run + 0.05))
    for step in range(steps):
        builder.slab(
            stretch(run * step / steps, run * (step + 1) / steps), -DEPTH, rise * (step + 1) / (steps + 1), floor
        )
    if run and not steps:
        slope = math.atan2(rise, run)
        cos = math.cos(slope)
        sin = math.sin(slope)
        east = math.cos(place.yaw)
        north = math.sin(place.yaw)
        axes = (east * cos, north * cos, sin, -north, east, 0, -east * sin, -north * sin, cos)
        centre = place.at((run / 2 + sin * DEPTH / 2, 0, rise / 2 - cos * DEPTH / 2))
        builder.add("box", centre, (run / cos, width, DEPTH), floor, axes=axes)


def random_level(builder: Builder, area: Area, floor: Material) -> tuple[Place, float] | None:
    """Adds a change of level, if there is room. Returns the middle of its near edge, and its width."""
    rng = builder.rng
    place = Place(builder, (*area.inset(0.8).random_point(rng), 0), int(rng.integers(4)) * math.pi / 2)
    sign = pick(rng, (-1, -1, 1))
    kind = pick(rng, ("edge", "edge", "stairs", "ramp"))
    steps = int(rng.integers(1, 12 if sign < 0 else 7)) * (kind == "stairs")
    if kind == "stairs":
        run = steps * rng.uniform(0.25, 0.35)
        rise = sign * (steps + 1) * rng.uniform(0.13, 0.19)
    elif kind == "ramp":
        run = rng.uniform(1.5, 6)
        rise = -sign * run * rng.uniform(0.04, 0.18)
    else:
        run = 0.0
        rise = sign * log_uniform(rng, 0.07, 1.2 if sign < 0 else 0.4)
    length = run + log_uniform(rng, 1, 10)
    width = log_uniform(rng, 1.2, 14)
    if any(place.moved((length / 2, 0, 0)).footprint(length, width).overlaps(other) for other, _ in builder.levels):
        return None
    change_level(place, length, width, rise, run, steps, floor if rng.random() < 0.7 else builder.palette.floor())
    return place, width
