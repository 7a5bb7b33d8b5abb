"""Walls with doors, windows and things on them, ceilings and lamps. A wall runs along its place's y axis."""

import math
from dataclasses import replace

import numpy as np

from . import hazards
from .builder import Area, Builder, Place
from .materials import Material
from .sky import random_sky
from .terrain import DEPTH
from .textures import log_uniform, pick

THICKNESS = 0.14
_FACE = THICKNESS / 2
MAX_LAMPS = 12


def sides(builder: Builder, area: Area) -> list[tuple[Place, float]]:
    """The middle of each side, facing inwards, and its length."""
    x, y = area.middle
    width, length = area.size
    middles = ((area.west, y), (x, area.south), (area.east, y), (x, area.north))
    return [(Place(builder, (*at, 0), i * math.pi / 2), (length, width)[i % 2]) for i, at in enumerate(middles)]


def wall(place: Place, length: float, height: float, material: Material, windows: float, doors: float) -> None:
    """`windows` and `doors` are the shares of its bays that have one."""
    rng = place.rng
    bays = max(round(length / rng.uniform(1.8, 4)), 1)
    width = length / bays
    trim = pick(rng, (place.palette.whitewash, place.palette.wood, place.palette.metal))()
    skirting = pick(rng, (0, 0, 0.07, 0.1, 0.12, 1.0))
    decorated = pick(rng, (0, 0.3, 0.8))
    sill = pick(rng, (0.05, rng.uniform(0.6, 1.2), rng.uniform(0.6, 1.2)))
    lintel = min(height - 0.15, rng.uniform(2, 2.8))
    window_width = width * rng.uniform(0.4, 0.95)

    def solid(bay: Place, start: float, end: float, bottom: float, top: float) -> None:
        bay.box((0, (start + end) / 2, bottom), (THICKNESS, end - start, top - bottom), material)
        if skirting and bottom < 0 and top > skirting:
            bay.box((0, (start + end) / 2, 0), (THICKNESS + 0.025, end - start, skirting), trim)

    place.builder.taken.append(place.footprint(THICKNESS, length))
    for index in range(bays):
        bay = place.moved((0, (index + 0.5) * width - length / 2, 0))
        draw = rng.random()
        if draw > windows + doors:
            solid(bay, -width / 2, width / 2, -DEPTH, height)
            for turn in (0, math.pi):
                if rng.random() < decorated:
                    _decorate(bay.moved((0, rng.uniform(-0.25, 0.25) * width, 0), turn))
            continue
        is_window = draw < windows
        opening = window_width if is_window else min(pick(rng, (0.85, 0.95, 1.7, 3)), 0.9 * width)
        bottom = sill if is_window else -0.002
        solid(bay, -width / 2, -opening / 2, -DEPTH, height)
        solid(bay, opening / 2, width / 2, -DEPTH, height)
        solid(bay, -opening / 2, opening / 2, -DEPTH, bottom)
        solid(bay, -opening / 2, opening / 2, lintel, height)
        for side in (-0.5, 0.5):
            bay.box((0, side * opening, bottom), (THICKNESS + 0.04, 0.06, lintel - bottom), trim)
        bay.box((0, 0, lintel - 0.03), (THICKNESS + 0.042, opening + 0.062, 0.06), trim)
        if is_window:
            _window(bay, opening, sill, lintel, trim)
        elif opening < 1 and rng.random() < 0.6:
            leaf = bay.moved((0, -opening / 2, 0), pick(rng, (0, rng.uniform(-1.6, 1.6))))
            leaf.box((0, opening / 2, 0), (0.04, opening, lintel), pick(rng, (trim, place.palette.wood())))
            leaf.box((0, opening - 0.12, 1.0), (0.14, 0.12, 0.02), place.palette.metal())


def _window(place: Place, width: float, sill: float, lintel: float, trim: Material) -> None:
    rng = place.rng
    height = lintel - sill
    for y in np.linspace(-0.5, 0.5, rng.integers(2, 7))[1:-1] * width:
        place.box((0, y, sill), (0.05, 0.04, height), trim)
    for z in np.linspace(sill, lintel, rng.integers(2, 5))[:-1]:
        place.box((0, 0, z), (0.048, width, 0.04), trim)
    covering = rng.random()
    if covering < 0.25:
        hazards.slats(place.moved((0.1, 0, 0)), width, sill + height * pick(rng, (0, 0, 0.4)), lintel)
    elif covering < 0.45:
        cloth = place.palette.fabric()
        for side in (-0.45, 0.45):
            foot = place.moved((0.18, side * width, 0.1), math.pi / 2)
            foot.stand("drape", (0, 0, 0), (width * rng.uniform(0.2, 0.6), 0.12, lintel), cloth)
    elif covering < 0.65:
        frosted = place.palette.whitewash()._replace(glow=pick(rng, (0, rng.uniform(0.3, 3))))
        place.box((0, 0, sill), (0.01, width, height), pick(rng, (frosted, frosted, place.palette.dark_glass())))


def _decorate(place: Place) -> None:
    rng = place.rng
    palette = place.palette
    kind = rng.random()
    width, height = rng.uniform(0.3, (1.4, 1.0))
    z = rng.uniform(0.9, 1.5)
    if kind < 0.5:
        place.box((_FACE, 0, z), (0.05, width, height), palette.plain())
        place.box((_FACE, 0, z + 0.03), (0.056, width - 0.06, height - 0.06), palette.picture())
    elif kind < 0.6:
        place.box((_FACE, 0, z), (0.08, width, height), pick(rng, (palette.dark_glass, palette.whitewash))())
    elif kind < 0.7:
        enamel = palette.whitewash()
        for y in np.arange(-width / 2, width / 2, 0.06):
            place.box((_FACE + 0.07, y, 0.15), (0.08, 0.04, 0.6), enamel)
    elif kind < 0.8:
        place.rod((_FACE + 0.05, 0, 0), (_FACE + 0.05, 0, 3), log_uniform(rng, 0.02, 0.12), palette.metal())
    elif kind < 0.9 and (door := place.choose_model("door")):
        place.moved((_FACE, 0, 0 if door[1].size[2] > 1.8 else 0.9)).model(door)
    else:
        place.box((_FACE, 0, pick(rng, (0.3, 1.1))), (0.03, 0.08, 0.08), palette.plain())


def roof(builder: Builder, area: Area, height: float, open_share: float = 0.22) -> None:
    """A ceiling with lamps, and the sky. `open_share` of the buildings have walls and lamps, but no ceiling."""
    rng = builder.rng
    palette = builder.palette
    is_open = rng.random() < open_share
    if is_open:
        builder.sky = random_sky(palette, log_uniform(rng, 0.15, 1.3), even_share=0.6)
    else:
        builder.sky = random_sky(palette, log_uniform(rng, 0.05, 0.5) if rng.random() < 0.15 else rng.uniform(0.8, 3))
        panels = palette.textured(("tiles", "planks", "speckles"), rng.uniform(2, 5), rng.uniform(0.2, 1), (0.7,) * 3)
        builder.slab(area.inset(-0.1), height, height + 0.2, panels if rng.random() < 0.3 else palette.whitewash())
    tint = np.array([1, 0.9, 0.72]) ** rng.uniform(-0.4, 1.2)
    builder.sky = replace(builder.sky, ambient=tint * log_uniform(rng, 0.15, 0.8))
    if rng.random() < 0.4:
        _beams(builder, area, height)
    _lamps(builder, area, height, tint, fittings=rng.random() < (0.3 if is_open else 0.85))


def _beams(builder: Builder, area: Area, height: float) -> None:
    rng = builder.rng
    material = pick(rng, (builder.palette.whitewash, builder.palette.metal, builder.palette.wood))()
    kind = pick(rng, ("beam", "beam", "pipe", "truss" if height > 4 else "beam", "arch"))
    thickness = log_uniform(rng, 0.08, 0.35)
    half = area.size[1] / 2
    for x in np.arange(area.west + 1, area.east, rng.uniform(1.5, 5)):
        place = Place(builder, (x, area.middle[1], height))
        if kind == "beam":
            place.box((0, 0, -thickness), (thickness, 2 * half, thickness), material)
        elif kind == "arch":
            place.moved((0, 0, -0.7), math.pi / 2).stand("arch", (0, 0, 0), (2 * half, thickness, 0.75), material)
        elif kind == "pipe":
            place.rod((0, -half, -0.25), (0, half, -0.25), thickness, material)
        else:
            place.rod((0, -half, -0.8), (0, half, -0.8), 0.1, material, "box")
            for index, y in enumerate(np.arange(-half, half, 1.0)):
                place.rod((0, y, -0.8 * (index % 2)), (0, y + 1, -0.8 * (1 - index % 2)), 0.05, material, "box")


def _lamps(builder: Builder, area: Area, height: float, tint: np.ndarray, fittings: bool) -> None:
    rng = builder.rng
    width, length = area.size
    spacing = max(rng.uniform(2.5, 6), math.sqrt(width * length / MAX_LAMPS))
    columns = min(max(int(width / spacing), 1), MAX_LAMPS)
    rows = min(max(int(length / spacing), 1), MAX_LAMPS // columns)
    downward = pick(rng, (0, 0, 0.7, 1))
    drop = 0.06 if downward == 1 else rng.uniform(0.4, 0.3 * height)
    surface = 2 * (width * length + (width + length) * height)
    strength = 0.7 * surface / (4 * math.pi * rows * columns * (1 - 0.75 * downward))
    glow = builder.palette.glowing()
    shape, size = pick(rng, (("box", (0.6, 0.6, 0.04)), ("box", (0.12, 1.3, 0.04)), ("cylinder", (0.25, 0.25, 0.04))))
    radius = log_uniform(rng, 0.1, 0.7)
    for column in range(columns):
        for row in range(rows):
            x = area.west + width * (column + rng.normal(0.5, 0.06)) / columns
            y = area.south + length * (row + rng.normal(0.5, 0.06)) / rows
            builder.lamp((x, y, height - drop), tint * strength * rng.uniform(0.5, 1.4), radius, downward)
            place = Place(builder, (x, y, height - drop + 0.02))
            if fittings and downward:
                place.stand(shape, (0, 0, 0), size, glow)
                place.rod((0, 0, 0.04), (0, 0, drop), 0.015, builder.palette.metal())
            elif fittings:
                place.stand("cushion", (0, 0, drop - 0.1), (0.3, 0.3, 0.12), glow)
            if rng.random() < 0.15 and (pendant := place.choose_model("lamp")):
                Place(builder, (*area.random_point(rng), height - pendant[1].size[2])).model(pendant)
