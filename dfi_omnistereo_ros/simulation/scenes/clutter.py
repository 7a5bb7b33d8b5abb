"""Scenes that teach matching itself: little in them can be guessed from one view."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from . import hazards, props, walls
from .builder import Area, Builder, Place, Station
from .sky import random_sky
from .stations import VIEWS
from .textures import log_uniform, pick

_FLOATING = (*props.SHAPES, "foliage", "branches", "drape", "crumple", "arch")


def jumble(builder: Builder) -> None:
    """Shapes afloat at every angle."""
    rng = builder.rng
    palette = replace(builder.palette, plainness=rng.uniform(0, 0.25))
    builder.palette = palette
    builder.sky = replace(random_sky(palette), ambient=np.full(3, rng.uniform(0.4, 0.9)))
    reach = log_uniform(rng, 3, 12)
    nearest = rng.uniform(0.15, 0.6)
    count = int(log_uniform(rng, 120, 700))
    for axes in Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix().reshape(-1, 9).tolist():
        towards = rng.normal(size=3)
        distance = reach * rng.uniform(nearest, 1.1)
        centre = towards / np.linalg.norm(towards) * distance
        size = distance * log_uniform(rng, 0.08, 0.7) * rng.uniform(0.3, 1, 3)
        kind = rng.random()
        if kind < 0.3 and (models := palette.catalogue.models.get("any")):
            shape, model = pick(rng, models)
            materials = [palette.any(size.max()) for _ in range(2)] * len(model.colours)
            size = np.array(model.size) * size.max() * 1.3 / max(model.size)
            builder.add(shape, centre, size, *materials[: len(model.colours)], axes=axes)
        elif kind > 0.88:
            thickness = distance * log_uniform(rng, 0.003, 0.04)
            size = np.array([thickness, thickness, distance * rng.uniform(0.3, 1.2)])
            builder.add("cylinder", centre, size, palette.any(distance / 4), axes=axes)
        else:
            builder.add(pick(rng, _FLOATING), centre, size, palette.any(size.max()), axes=axes)
    for axes in Rotation.from_quat(rng.normal(size=(pick(rng, (0, 2, 2, 2, 2)), 4))).as_matrix().reshape(-1, 9):
        builder.add("box", (0, 0, 0), reach * rng.uniform(1.6, 3.5, 3), palette.rich(reach / 1.5), axes=axes)
    for position in rng.normal(0, reach * nearest / 3, (3, 3)):
        builder.lamp(position, rng.uniform(0.8, 1, 3) * 0.15 * reach**2, 0.1 * reach)
    for position in rng.normal(0, reach * nearest / 8, (VIEWS, 3)).tolist():
        yaw = rng.uniform(0, math.tau)
        pitch = rng.uniform(-1.5, 1.5)
        builder.stations.append(Station(tuple(position), yaw, pitch, perspective=rng.random() < 0.55))


def still_life(builder: Builder) -> None:
    """A heap of things on a table or on the floor of a small room, seen from near by."""
    rng = builder.rng
    palette = replace(builder.palette, plainness=rng.uniform(0.05, 0.4))
    builder.palette = palette
    on_table = rng.random() < 0.45
    radius = rng.uniform(0.5, 0.9) if on_table else rng.uniform(1, 1.8)
    room = Area.around(0, 0, *(radius * 2.3 + rng.uniform(0.4, 1.5, 2)))
    builder.slab(room, -1, 0, palette.floor())
    for side, length in walls.sides(builder, room):
        walls.wall(side, length, 3, pick(rng, (palette.wall(), palette.rich(2))), 0.15, 0.1)
    walls.roof(builder, room, 3, open_share=0)
    top = 0.75 * on_table
    for _ in range(VIEWS):
        bearing = rng.uniform(0, math.tau)
        distance = radius * rng.uniform(1.6, 2.3)
        above = distance * rng.uniform(0.2, 0.7)
        x, y, _ = Place(builder, (0, 0, 0), bearing).at((-distance, 0, 0))
        builder.taken.append(Area.around(x, y, 0.5, 0.5))
        pitch = math.atan2(above - 0.25 * radius, distance)
        builder.stations.append(Station((x, y, min(top + above, 2.2)), bearing + rng.normal(0, 0.15), pitch, True))
    middle = builder.place(0, 0)
    if on_table:
        middle.claim(2 * radius, 2 * radius)
        props.on_legs(middle, 2 * radius, 2 * radius, top, palette.any())
    if rng.random() < 0.4:
        middle.stand("crumple", (0, 0, top), (1.8 * radius, 1.8 * radius, 0.12 * radius), palette.rich(radius))
    for _ in range(rng.integers(25, 90)):
        place = Place(builder, (*rng.uniform(-0.9, 0.9, 2) * radius, top), rng.uniform(0, math.tau))
        size = radius * log_uniform(rng, 0.12, 0.65)
        kind = rng.random()
        if kind < 0.35 and (choice := place.choose_model("any")):
            place.model(choice, size / max(choice[1].size))
        elif kind < 0.45:
            place.stand(pick(rng, ("foliage", "branches")), (0, 0, 0), (0.6 * size, 0.6 * size, size), palette.any())
        elif kind < 0.55:
            place.rod(
                (0, 0, 0), (*rng.normal(0, size / 3, 2), size), size * log_uniform(rng, 0.01, 0.05), palette.any()
            )
        elif kind < 0.7:
            place.box((0, 0, 0), size * rng.uniform(0.1, 0.7, 3), palette.picture())
        else:
            props.trinket(place, 0.7 * size)
    for side, length in walls.sides(builder, room):
        for y in rng.uniform(-0.45, 0.45, 7) * length:
            pick(rng, (*props.HOME, *[props.shelves] * 6, hazards.board))(side.moved((rng.uniform(0.3, 0.7), y, 0)))
