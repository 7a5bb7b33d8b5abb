"""Streets and yards."""

import math
from dataclasses import replace

import numpy as np

from . import hazards, props
from .builder import Area, Builder, Place, Station
from .sky import random_sky
from .stations import add_stations, scatter, vary_levels
from .terrain import lay_floor
from .textures import log_uniform, pick

_GROUND = Area.around(0, 0, 300, 300)


def _daylight(builder: Builder) -> None:
    rng = builder.rng
    builder.sky = random_sky(builder.palette)
    if rng.random() < 0.08:  # night
        builder.sky = replace(random_sky(builder.palette, 0.03), sun_colour=(0, 0, 0))
        for position in rng.normal((0, 0, 5), (14, 5, 0.6), (8, 3)):
            builder.lamp(position, np.array([1, 0.8, 0.5]) ** rng.random() * 6, 0.2, 0.7)
            builder.add("ball", position + (0, 0, 0.2), (0.4, 0.4, 0.2), builder.palette.glowing())


def _house(place: Place, width: float, height: float) -> None:
    """Its front is at `place`."""
    rng = place.rng
    palette = place.palette
    depth = rng.uniform(6, 12)
    place.builder.taken.append(place.moved((-depth / 2, 0, 0)).footprint(depth, width))
    painted = rng.random() < 0.35
    facade = palette.textured(("facade",), rng.uniform(9, 14))._replace(shift=0) if painted else palette.wall()
    place.box((-depth / 2, 0, -2), (depth, width, height + 2), facade)
    roofing = palette.textured(("bricks", "tiles", "noise"), 3)
    place.box((-depth / 2, 0, height), (depth + 0.5, width + 0.5, 0.2), roofing)
    if rng.random() < 0.5:
        for side in (0.3, -depth - 0.3):
            place.rod((side, 0, height), (-depth / 2, 0, height + depth / 3), 0.2, roofing, "box", width + 0.4)
    if painted or rng.random() < 0.15 or math.hypot(*place.origin[:2]) > 45:
        return
    glass = palette.dark_glass()
    trim = palette.whitewash()
    pane, tall, spacing = rng.uniform((0.8, 1.1, 2.2), (1.8, 1.9, 3.5))
    balconies = rng.random() < 0.25
    for z in np.arange(0.9, height - 2, 3):
        for y in np.arange(1.5, width - 1, spacing) - width / 2:
            place.box((0, y, z), (0.1, pane, tall), glass)
            place.box((0, y, z - 0.08), (0.25, pane + 0.2, 0.08), trim)
            place.box((0, y, z), (0.14, 0.06, tall), trim)
        if balconies and z > 2:
            place.box((0.5, 0, z - 0.9), (1, width * 0.8, 1), trim)
    if rng.random() < 0.4:
        place.box((0.1, 0, 2.7), (0.2, width * 0.5, 0.7), palette.picture("print"))


def _horizon(builder: Builder) -> None:
    rng = builder.rng
    for _ in range(pick(rng, (0, 8, 25, 50))):
        place = Place(builder, (0, 0, 0), rng.uniform(0, math.tau)).moved((rng.uniform(60, 230), 0, 0))
        size = rng.uniform((10, 10, 6), (30, 60, 28))
        if rng.random() < 0.4:
            place.box((0, 0, 0), size, builder.palette.textured(("facade",), 12))
        else:
            place.stand(pick(rng, ("blob", "foliage")), (0, 0, -0.3 * size[2]), size, builder.palette.greenery())


def street(builder: Builder) -> None:
    """Runs along x."""
    rng = builder.rng
    palette = builder.palette
    _daylight(builder)
    _horizon(builder)
    half = rng.uniform(2.5, 7)
    pavement = rng.uniform(1.2, 4.5)
    kerb = rng.uniform(0.06, 0.2)
    builder.slab(_GROUND, -1, 0, palette.asphalt())
    paint = palette.textured(("noise",), 1, 0.3, np.full(3, 0.7))
    for y in (0, half - 0.3, 0.3 - half)[: rng.integers(4)]:
        for dash in range(-60, 90, 6):
            builder.slab(Area.around(dash, y, 3 if y else 1.5, 0.07), 0, 0.002, paint)
    for side in (-1, 1):
        verge = Area.around(0, side * (half + 100), 300, 100)
        builder.levels.append((verge, kerb))
        builder.slab(Area.around(0, side * (half + pavement / 2), 300, pavement / 2), -1, kerb, palette.paving())
        builder.slab(Area.around(0, side * (half + 0.07), 300, 0.08), -1, kerb + 0.004, palette.paving())
        builder.slab(verge.inset(0.5), -1, kerb - 0.01, pick(rng, (palette.greenery, palette.paving))())
        built = pick(rng, (0, 0.6, 0.95, 0.95))
        setback = half + pavement + pick(rng, (0, rng.uniform(1, 9)))
        x = -60.0
        while x < 100:
            width = rng.uniform(7, 20)
            if rng.random() < built:
                front = builder.place(x + width / 2, side * (setback + rng.uniform(0, 1.5)), -side * math.pi / 2)
                _house(front, width, log_uniform(rng, 3.5, 18))
            elif abs(x) < 30 and rng.random() < 0.5:
                hazards.railing(builder.place(x + width / 2, side * (half + pavement), math.pi / 2), width)
            x += width + pick(rng, (0, 0, 4))
    for _ in range(pick(rng, (2, 3, 3))):  # as seen from a car
        x, y = rng.uniform((-25, -0.4 * half), (15, 0.4 * half))
        builder.taken.append(Area(x - 1, y - 0.6, x + 5, y + 0.6))
        builder.stations.append(
            Station((x, y, rng.uniform(1.3, 1.9)), rng.normal(0, 0.3), rng.normal(0.06, 0.05), True)
        )
    add_stations(builder, Area.around(0, 0, 20, half + pavement - 0.3), [], 0.0)
    for side in (-1, 1):
        parked = pick(rng, (0.1, 0.4, 0.8))
        for x in np.arange(-35, 70, 5.6):
            if rng.random() < parked:
                props.car(builder.place(x, side * (half - 1), pick(rng, (0, math.pi)) + rng.normal(0, 0.03)))
        scatter(
            builder, Area.around(10, side * (half + pavement / 2), 45, pavement / 2), props.OUTDOORS, rng.uniform(8, 40)
        )
        far_side = Area.around(20, side * (half + pavement + 8), 70, 7)
        scatter(builder, far_side, (props.tree, props.tree, props.bush), rng.uniform(5, 60))
    for x, y in rng.uniform((-20, -0.5 * half), (60, 0.5 * half), (rng.integers(6), 2)):
        pick(rng, (props.car, props.car, props.person))(builder.place(x, y, pick(rng, (0, math.pi))))
    for x in rng.uniform(-20, 30, pick(rng, (0, 0, 3))):
        hazards.cable(builder.place(x, 0, rng.normal(0, 0.2)), half + 1, rng.uniform(5, 8))


def yard(builder: Builder) -> None:
    """A garden, a square or a loading yard."""
    rng = builder.rng
    palette = builder.palette
    _daylight(builder)
    _horizon(builder)
    area = Area.around(0, 0, *rng.uniform(5, 18, 2))
    ground = pick(rng, (palette.greenery, palette.paving, palette.paving, palette.asphalt, palette.floor))()
    edges = vary_levels(builder, area, ground, 0.6)
    lay_floor(builder, _GROUND, ground)
    for index in range(4):
        distance = area.size[index % 2] / 2
        length = area.size[1 - index % 2]
        place = Place(builder, (0, 0, 0), index * math.pi / 2).moved((-distance, 0, 0))
        kind = rng.random()
        if kind < 0.4:
            _house(place, length * rng.uniform(0.5, 0.95), log_uniform(rng, 3, 14))
        elif kind < 0.65:
            place.box((0, 0, -2), (0.25, length, 2 + log_uniform(rng, 0.6, 6)), palette.wall())
        elif kind < 0.8:
            hazards.railing(place, length * 0.9)
    add_stations(builder, area.inset(0.8), edges, 0.2)
    kinds = (*props.OUTDOORS, *pick(rng, (props.STORE, (props.car, props.person, props.table, props.chair), ())))
    scatter(builder, area, kinds, rng.uniform(8, 50))
    scatter(builder, area.inset(-20), (props.tree, props.bush), rng.uniform(0, 40))
