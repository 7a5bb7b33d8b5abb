"""Random scenes. Each keeps the spot above the origin free for a camera."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from . import props
from .props import Place
from .scene import Builder, Material, Scene
from .shapes import BOX, CYLINDER, foliage, random_shape
from .textures import log_uniform

_LAMP = Material(0, (1, 1, 1), 0.0, glow=3.0)


def enclose(builder: Builder, low: np.ndarray, high: np.ndarray, ceiling: bool = True) -> None:
    """Floor, walls and ceiling around the box `low`..`high`, with panels, skirting and lamps."""
    rng, size, middle = builder.rng, high - low, (low + high) / 2
    floor, wall = builder.material(1.2), builder.material(1.6, plainer=1.2)
    if rng.random() < 2 * builder.gloss:
        floor = replace(floor, gloss=rng.uniform(0.05, 0.3))
    builder.add(BOX, (*middle[:2], low[2] - 0.1), (*size[:2] + 1, 0.2), floor)
    if ceiling:
        builder.add(BOX, (*middle[:2], high[2] + 0.1), (*size[:2] + 1, 0.2), builder.material(2, plainer=1.2))
        for _ in range(rng.integers(8)):
            builder.add(BOX, (*rng.uniform(low[:2], high[:2]), high[2]), rng.uniform(0.1, (1.2, 0.6, 0.12)), _LAMP)
    for axis in (0, 1):
        length = size[1 - axis]
        for edge in (low, high):
            place = Place(builder, np.where(np.arange(3) == axis, edge, (*middle[:2], low[2])), axis * np.pi / 2)
            wall = wall if rng.random() < 0.6 else builder.material(2, plainer=0.8)
            place.stand(BOX, (0, 0, 0), (0.1, length, size[2]), wall)
            if rng.random() < 0.5:
                place.stand(BOX, (0, 0, 0), (0.13, length, rng.choice([0.1, 0.1, 1.0])), builder.material(plainer=1))
            for _ in range(rng.integers(2 + int(length * 0.7))):
                extent = (0.1 + log_uniform(rng, 0.01, 0.6), *rng.uniform(0.2, 2, 2))
                foot = (0, rng.uniform(-0.5, 0.5) * length, rng.choice([0, rng.uniform(0.5, 2)]))
                place.stand(BOX, foot, extent, replace(builder.material(), glow=1.5 * (rng.random() < 0.08)))


def _scatter(builder: Builder, kinds: Sequence[Callable[[Place], None]], spots: np.ndarray, clearance: float) -> None:
    rng = builder.rng
    for spot in spots[np.linalg.norm(spots, axis=1) > clearance]:
        yaw = rng.uniform(0, 6.3) if rng.random() < 0.3 else rng.integers(2) * np.pi
        kinds[int(rng.integers(len(kinds)))](Place(builder, (*spot, 0), yaw))


def room(builder: Builder) -> Scene:
    """From a closet or corridor up to a hall or car park."""
    rng, reach = builder.rng, log_uniform(builder.rng, 3, 14)
    low, high = (
        np.r_[-rng.uniform(0.7, reach, 2), 0],
        np.r_[rng.uniform(0.7, reach, 2), rng.uniform(2.4, 3 + reach / 4)],
    )
    sunlit = rng.random() < 0.15
    enclose(builder, low, high, ceiling=not sunlit)
    count = min(int(np.prod((high - low)[:2]) * rng.uniform(0.15, 0.8)) + 3, 45)
    kinds = props.INDOOR + (props.car,) * 6 * (reach > 10)
    _scatter(builder, kinds, rng.uniform(low[:2], high[:2], (count, 2)), 1.1)
    _scatter(builder, (props.pole,), rng.normal(0, 1.8, (rng.integers(12), 2)), 0.8)
    for _ in range(rng.integers(4)):  # partitions and beams
        spot, beam = rng.uniform(low[:2], high[:2]), rng.random() < 0.4
        size = (rng.uniform(0.1, 0.6), 30, 0.3) if beam else (rng.uniform(0.1, 0.6), rng.uniform(0.4, 2.5), high[2])
        if beam or np.linalg.norm(spot) > 1.6:
            place = Place(builder, (*spot, high[2] - size[2]), rng.integers(2) * np.pi / 2)
            place.stand(BOX, (0, 0, 0), size, builder.material(2, plainer=1))
    return Scene(builder, rng.uniform(low + [0, 0, 1.5], high - 0.2, (2, 3)), sun=rng.uniform(0.3, 1) * sunlit)


def street(builder: Builder) -> Scene:
    """Runs along x."""
    rng = builder.rng
    builder.add(BOX, (0, 0, -0.1), (600, 600, 0.2), builder.material(2))
    paint = Material(0, np.full(3, 0.7), 0.2)
    for y in rng.uniform(-5, 5, rng.integers(3)):
        for dash in range(-30, 30, 6):
            builder.add(BOX, (dash, y, 0), (3, 0.15, 0.006), paint)
    for side in (-1, 1):
        kerb, x = rng.uniform(2.5, 8), -60.0
        builder.add(BOX, (0, side * (kerb + 20), 0), (200, 40, 0.25), builder.material(3))
        built = rng.random() < 0.75
        while x < 60:
            size, setback = rng.uniform((6, 6, 3), (22, 12, 18)), rng.uniform(1, 6) + 25 * (not built)
            centre = (x + size[0] / 2, side * (kerb + setback + size[1] / 2), size[2] / 2)
            builder.add(BOX, centre, size, builder.material(6))
            x += size[0] + rng.choice([0, 0, 5])
        builder.add(BOX, (side * rng.uniform(40, 150), 0, 0), (5, 120, rng.uniform(5, 40)), builder.material(15))
        count = int(rng.integers(6, 22))
        _scatter(builder, props.OUTDOOR, rng.normal((0, side * kerb), (14, 2.2), (count, 2)), 3)
    _scatter(builder, (props.car, props.person), rng.normal(0, (14, 2), (4, 2)), 3.5)
    _scatter(builder, (props.pole,), rng.normal(0, 3, (rng.integers(6), 2)), 1)
    night = rng.random() < 0.15
    lamps = rng.normal((0, 0, 4), (8, 4, 0.5), (3 * night, 3))
    for lamp in lamps:
        builder.add(BOX, lamp + (0, 0, 0.3), (0.5, 0.3, 0.1), _LAMP)
    return Scene(builder, lamps, sun=rng.uniform(0.3, 1.8) * (not night and rng.random() < 0.7))


def jumble(builder: Builder) -> Scene:
    """Shapes afloat at every angle: nothing here can be guessed from one view."""
    rng, reach = builder.rng, log_uniform(builder.rng, 2.5, 8)
    nearest = rng.uniform(0.3, 0.7)
    for _ in range(rng.integers(60, 220)):
        towards, distance = rng.normal(size=3), rng.uniform(nearest, 1.1) * reach
        size = distance * log_uniform(rng, 0.1, 0.9) * rng.uniform(0.3, 1, 3)
        kind, shape = rng.random(), random_shape(rng)
        if kind < 0.12:
            shape, size = CYLINDER, distance * np.r_[[log_uniform(rng, 0.004, 0.04)] * 2, rng.uniform(0.3, 1.2)]
        elif kind < 0.17:
            shape = foliage(rng, int(rng.integers(10, 150)))
        centre = towards / np.linalg.norm(towards) * distance + (0, 0, 1.2)
        builder.add(shape, centre, size, builder.material(size.max()), rng.normal(0, 2, 3))
    for _ in range(2):
        builder.add(
            BOX, (0, 0, 1.2), reach * rng.uniform(1.5, 2.6, 3), builder.material(reach / 1.5), rng.normal(0, 2, 3)
        )
    return Scene(builder, rng.normal(0, reach / 4, (2, 3)), sun=0.0)
