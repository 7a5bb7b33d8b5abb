"""The building around the robot's loop. No training scene has its layout or its textures."""

import math
from functools import cache

import numpy as np

from .route import LOOP
from .scenes import props, walls
from .scenes.builder import Area, Builder, Place
from .scenes.library import Catalogue, build_library
from .scenes.materials import Material, Palette
from .scenes.sky import Sky
from .scenes.terrain import DEPTH, change_level, lay_floor
from .scenes.textures import pick
from .tracer.world import Stock

HELD_OUT = 2**40  # seeds of training scenes and their textures stay below this
# Textured markers, in the frame of the first pose: their near faces are 2 m away.
BOX_CENTRE = np.array([0.0, -2.15])
POLE_CENTRE = np.array([-1.43, -1.43])
# Plain hazards beside the loop, in the building's frame: the middle of each, or of its near edge.
HAZARDS = {
    "pole": (7.0, -0.9),  # 4 cm thick
    "board": (7.1, 0.9),  # 0.8 m wide, along y
    "railing": (3.0, 5.4),  # 2 m long, along x, with 3 cm bars at 0.45 and 0.9 m
    "drop": (0.0, 5.0),  # 2.4 m wide, towards +y
    "ramp": (-6.3, 0.0),  # 1.6 m wide, rising towards −x
}
DROP_DEPTH = 0.17
RAMP_SLOPE = 1 / 12

_HALL = Area.around(0, 0, 8.5, 7.0)
_CORE = Area.around(0, 0, 3.5, 1.8)
_HEIGHT = 3.0
_FURNITURE = (props.table, props.chair, props.shelves, props.cabinet, props.figure, props.plant, props.sofa)
_PACE_SECONDS = 12.0  # there and back


@cache
def held_out_library() -> tuple[Stock, Catalogue]:
    return build_library(HELD_OUT, variety=1)


def building(seed: int) -> Builder:
    rng = np.random.default_rng([HELD_OUT, seed])
    builder = Builder(Palette(rng, held_out_library()[1], plainness=0.1, gloss=0.0), Sky(ambient=(0.5, 0.5, 0.5)))
    floor = builder.palette.textured(("speckles", "tiles", "planks"), 3.0, 0.9, (0.35, 0.32, 0.28))
    floor = floor._replace(stain_contrast=0.3, stain_tile=1.3)
    _add_hazards(builder, floor)
    lay_floor(builder, _HALL, floor)
    _add_walls(builder)
    for x, y in ((-5, -4), (5, 4), (5, -4), (-5, 4)):
        builder.lamp((x, y, 2.4), (4, 4, 4), 1.5)
    start = Place(builder, (*LOOP[0], 0))
    marker = builder.palette.textured(("dead leaves",), 0.6, colour=(0.4, 0.3, 0.2))
    start.box((*BOX_CENTRE, 0), (0.3, 0.3, 0.3), marker)
    start.stand("cylinder", (*POLE_CENTRE, 0), (0.05, 0.05, 1.6), marker)
    for spot in (_HALL.inset(0.5).random_point(rng) for _ in range(300)):
        if np.linalg.norm(LOOP - spot, axis=1).min() > 1.5 and math.dist(spot, LOOP[0]) > 3.8:
            pick(rng, _FURNITURE)(builder.place(*spot, int(rng.integers(4)) * math.pi / 2))
    return builder


def _add_walls(builder: Builder) -> None:
    """With pillars and pictures, which give mapping something to hold on to."""
    rng = builder.rng
    palette = builder.palette

    def cladding() -> Material:
        material = palette.textured(("bricks", "marble", "speckles", "tiles"), rng.uniform(3, 6), 0.9)
        return material._replace(colour=np.sort(rng.uniform(0.3, 0.55, 3))[::-1], stain_contrast=0.5, stain_tile=2.1)

    builder.slab(_HALL, _HEIGHT, _HEIGHT + 0.2, cladding()._replace(colour=(0.7, 0.7, 0.68), stain_contrast=0.2))
    builder.slab(_CORE, 0, _HEIGHT, cladding())
    builder.taken.append(_CORE)
    pillar = cladding()
    for area, side_of_pillar in ((_HALL, 1.05), (_CORE, 0.55)):
        for side, length in walls.sides(builder, area):
            side.box((0, 0, -DEPTH), (0.1, length, DEPTH + _HEIGHT), cladding())
            for y in np.linspace(-0.5, 0.5, 2 * round(length / 6) + 2)[1:] * length:
                side.box((0, y, -DEPTH), (side_of_pillar, side_of_pillar, DEPTH + _HEIGHT), pillar)
            for y in rng.uniform(-0.45, 0.45, round(length / 2.5)) * length:
                size = (rng.uniform(0.12, 0.2), *rng.uniform(0.5, 1.4, 2))
                side.box((0, y, rng.uniform(0.5, 1.5)), size, palette.picture("print", "dead leaves"))


def _add_hazards(builder: Builder, floor: Material) -> None:
    pole, board, railing, drop, ramp = (
        Place(builder, (*HAZARDS[name], 0)) for name in ("pole", "board", "railing", "drop", "ramp")
    )
    pole.stand("cylinder", (0, 0, 0), (0.04, 0.04, 1.8), Material((0.5, 0.04, 0.03)))
    board.box((0, 0, 0), (0.03, 0.8, 1.5), Material((0.7, 0.7, 0.68)))
    steel = Material((0.05, 0.06, 0.1))
    for x in (-1, 1):
        railing.rod((x, 0, 0), (x, 0, 0.9), 0.03, steel)
    for z in (0.45, 0.9):
        railing.rod((-1, 0, z), (1, 0, z), 0.03, steel)
    change_level(drop.moved((0, 0, 0), math.pi / 2), 2.0, 2.4, -DROP_DEPTH, 0.0, 0, floor)
    change_level(ramp.moved((0, 0, 0), math.pi), 2.2, 1.6, 2 * RAMP_SLOPE, 2.0, 0, floor)
    builder.taken += [Area.around(x, y, 1.5, 1.5) for x, y in HAZARDS.values()]


def passer_by_at(seconds: float) -> tuple[float, float]:
    """Someone paces between the loop's start and the building's core."""
    return 2.2 * math.sin(math.tau * seconds / _PACE_SECONDS), -2.7


def with_passer_by(builder: Builder, seconds: float) -> Builder:
    builder = builder.copy(np.random.default_rng(HELD_OUT))  # the same person each time
    builder.taken.clear()
    props.figure(builder.place(*passer_by_at(seconds)))
    return builder
