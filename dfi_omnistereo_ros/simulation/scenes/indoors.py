"""Homes, offices, corridors, warehouses, shops and car parks."""

import math
from collections.abc import Sequence

import numpy as np

from . import props, walls
from .builder import Area, Builder, Place
from .materials import Material
from .stations import add_stations, scatter, vary_levels
from .terrain import DEPTH, lay_floor
from .textures import log_uniform, pick

_PERSPECTIVE_SHARE = 0.17


def _shell(
    builder: Builder, area: Area, height: float, windows: float, doors: float = 0.1
) -> list[tuple[Place, float]]:
    """The floor, the outer walls, the roof and what is outside. Returns the edges of the floor's levels."""
    rng = builder.rng
    palette = builder.palette
    floor = palette.floor()
    edges = vary_levels(builder, area, floor)
    lay_floor(builder, area, floor)
    material = palette.wall()
    for place, length in walls.sides(builder, area):
        material = material if rng.random() < 0.75 else palette.wall()
        walls.wall(place, length + walls.THICKNESS, height, material, windows * (rng.random() < 0.6), doors)
        if rng.random() < 0.5:
            outside = place.moved((-rng.uniform(6, 25), rng.normal(0, 4), 0))
            outside.box((0, 0, -1), (2, *rng.uniform((5, 4), (25, 14))), palette.textured(("facade", "bricks"), 10))
        for _ in range(rng.integers(3)):
            props.tree(place.moved((-rng.uniform(4, 12), rng.uniform(-0.6, 0.6) * length, 0)))
    builder.levels.append((area, 0.0))
    lay_floor(builder, area.inset(-150), pick(rng, (palette.greenery, palette.paving))())
    builder.levels.pop()
    walls.roof(builder, area, height)
    return edges


def _divide(builder: Builder, area: Area, height: float, material: Material, smallest: float) -> list[Area]:
    """Splits an area into rooms."""
    rng = builder.rng
    across = int(area.size[1] > area.size[0])
    if area.size[across] < 2 * smallest or rng.random() < 0.15:
        return [area]
    cut = area[across] + rng.uniform(smallest, area.size[across] - smallest)
    first = area._replace(north=cut) if across else area._replace(east=cut)
    second = area._replace(south=cut) if across else area._replace(west=cut)
    place, length = walls.sides(builder, second)[across]
    if rng.random() < 0.35:  # open plan
        share = rng.uniform(0.3, 0.7)
        place = place.moved((0, pick(rng, (-0.5, 0.5)) * (1 - share) * length, 0))
        length *= share
    walls.wall(place, length, height, material if rng.random() < 0.7 else builder.palette.wall(), 0.05, 0.4)
    return [room for half in (first, second) for room in _divide(builder, half, height, material, smallest)]


def _furnish(builder: Builder, room: Area, kinds: Sequence[props.Prop], density: float) -> None:
    rng = builder.rng
    for side, length in walls.sides(builder, room):
        for _ in range(round(length * density * 1.6)):
            x, y, _ = side.at((rng.uniform(0.3, 0.6), rng.uniform(-0.45, 0.45) * length, 0))
            pick(rng, kinds)(builder.place(x, y, side.yaw))
    scatter(builder, room.inset(0.5), kinds, min(math.prod(room.size) * density * 0.6, 70))


def _rooms(builder: Builder, area: Area, height: float, smallest: float, kinds: Sequence[props.Prop]) -> None:
    edges = _shell(builder, area, height, builder.rng.uniform(0.1, 0.8))
    rooms = _divide(builder, area, height, builder.palette.wall(), smallest)
    add_stations(builder, area.inset(0.3), edges, _PERSPECTIVE_SHARE)
    density = log_uniform(builder.rng, 0.15, 1.2)
    for room in rooms:
        _furnish(builder, room, kinds, density)


def home(builder: Builder) -> None:
    rng = builder.rng
    _rooms(builder, Area.around(0, 0, *rng.uniform(2, (9, 6))), rng.uniform(2.3, 3.3), rng.uniform(2.6, 5), props.HOME)


def office(builder: Builder) -> None:
    rng = builder.rng
    area = Area.around(0, 0, *rng.uniform(3, (13, 8)))
    _rooms(builder, area, rng.uniform(2.5, 4.5), rng.uniform(4, 10), props.OFFICE)


def corridor(builder: Builder) -> None:
    rng = builder.rng
    area = Area.around(0, 0, rng.uniform(5, 20), rng.uniform(0.6, 2))
    edges = _shell(builder, area, rng.uniform(2.3, 3.5), 0.2, 0.3)
    add_stations(builder, area.inset(0.3), edges, 0.1)
    _furnish(builder, area, props.OFFICE, rng.uniform(0, 0.15))


def _markings(builder: Builder, area: Area) -> None:
    """Lines on the floor, which are no obstacles."""
    rng = builder.rng
    palette = builder.palette
    paints = (palette.metal(), palette.whitewash(), palette.textured(("stripes",), 1.0)._replace(turn=math.pi / 4))
    for index in range(pick(rng, (0, 5, 12, 20))):
        half = (rng.uniform(1, 10), rng.uniform(0.03, 0.08))[:: pick(rng, (-1, 1))]
        line = Area.around(*area.random_point(rng), *half)
        if not any(line.overlaps(other) for other, _ in builder.levels):
            builder.slab(line, -0.01, 0.001 + 0.0001 * index, pick(rng, paints))


def _columns(builder: Builder, area: Area, height: float) -> None:
    rng = builder.rng
    material = pick(rng, (builder.palette.wall, builder.palette.metal))()
    shape = pick(rng, ("box", "box", "cylinder"))
    side = rng.uniform(0.2, 0.7)
    spacing = rng.uniform(4, 9)
    for x in np.arange(area.west + spacing, area.east - 1, spacing):
        for y in np.arange(area.south + spacing, area.north - 1, spacing):
            if builder.claim(Area.around(x, y, side / 2, side / 2)):
                Place(builder, (x, y, -DEPTH)).stand(shape, (0, 0, 0), (side, side, height + DEPTH), material)


def _racks(builder: Builder, area: Area, height: float) -> None:
    rng = builder.rng
    palette = builder.palette
    steel = palette.metal()
    beams = pick(rng, (steel, palette.metal()))
    goods = [palette.picture("carton"), palette.picture("carton"), palette.picture("carton", "print"), palette.plain()]
    depth, width, spacing, post = rng.uniform((0.7, 1.6, 0.8, 0.04), (1.3, 2.8, 1.6, 0.1))
    tiers = min(max(int(height * rng.uniform(0.5, 0.9) / spacing), 2), 4)
    decked = rng.random() < 0.6
    fullness = rng.uniform(0.3, 0.9)
    spots = [
        (x, y)
        for x in np.arange(area.west + 0.9, area.east - 0.8, depth + rng.uniform(1.5, 4.5))
        for y in np.arange(area.south + rng.uniform(1.5, 4), area.north - rng.uniform(1.5, 5), width + 0.12)
    ]
    for x, y in spots[:36]:
        place = builder.place(x, y)
        if rng.random() < 0.15 or not place.claim(depth, width):
            continue
        for end in (-width / 2, width / 2):
            for face in (-depth / 2, depth / 2):
                place.box((face, end, 0), (post, post, tiers * spacing + 0.2), steel)
            for brace in range(2 * tiers):
                face = depth * (brace % 2 - 0.5)
                z = brace * spacing / 2 + 0.1
                place.rod((face, end, z), (-face, end, z + spacing / 2), post / 2, steel, "box")
        for z in np.arange(tiers) * spacing + 0.25:
            for face in (-depth / 2, depth / 2):
                place.box((face, 0, z - 0.1), (post * 0.8, width, 0.1), beams)
            if decked:
                place.box((0, 0, z - 0.03), (depth, width, 0.025), beams)
            for side in (-0.24, 0.24):
                if rng.random() < fullness:
                    props.cartons(place.moved((0, side * width, z)), 0.9 * depth, 0.43 * width, spacing - 0.35, goods)


def warehouse(builder: Builder) -> None:
    rng = builder.rng
    area = Area.around(0, 0, *rng.uniform(4.5, (12, 15)))
    height = rng.uniform(4, 10)
    edges = _shell(builder, area, height, 0.1)
    _racks(builder, pick(rng, (area, area._replace(east=0), area._replace(south=0))), height)
    if rng.random() < 0.4:
        _columns(builder, area, height)
    _markings(builder, area)
    add_stations(builder, area.inset(0.5), edges, 0.12)
    scatter(builder, area.inset(0.7), props.STORE, rng.uniform(5, 45))


def shop(builder: Builder) -> None:
    rng = builder.rng
    area = Area.around(0, 0, *rng.uniform(3, 7, 2))
    edges = _shell(builder, area, rng.uniform(2.8, 4.5), 0.3)
    for x in np.arange(area.west + 0.35, area.east - 1, rng.uniform(1.7, 3.5)):
        for y in np.arange(area.south + 2, area.north - 1.5, 1.55):
            if rng.random() < 0.8:
                props.shelves(builder.place(x, y, pick(rng, (0, math.pi))), 1.5)
    add_stations(builder, area.inset(0.4), edges, 0.3)
    _furnish(builder, area, (*props.OFFICE, props.person, props.pallet), 0.25)


def hall(builder: Builder) -> None:
    """A lobby or a car park."""
    rng = builder.rng
    area = Area.around(0, 0, *rng.uniform(6, 20, 2))
    parking = rng.random() < 0.5
    height = rng.uniform(2.3, 3.2) if parking else rng.uniform(3, 9)
    edges = _shell(builder, area, height, 0.5)
    _columns(builder, area, height)
    if parking:
        _markings(builder, area)
    add_stations(builder, area.inset(0.5), edges, _PERSPECTIVE_SHARE)
    kinds = (props.car, props.car, props.car, props.person) if parking else (*props.OFFICE, *[props.person] * 6)
    scatter(builder, area.inset(1.5), kinds, rng.uniform(8, 60))
