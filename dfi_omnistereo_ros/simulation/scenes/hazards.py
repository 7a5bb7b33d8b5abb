"""What vertical stereo finds hardest, and a robot must not hit: plain uprights, thin bars, slats and near things."""

import math

import numpy as np

from . import props
from .builder import Builder, Place, Station
from .materials import Material
from .textures import log_uniform, pick

_HERE = (0, 0, 0)


def _coat(place: Place) -> Material:
    palette = place.palette
    return pick(
        place.rng, (palette.metal, palette.metal, palette.plain, palette.whitewash, palette.wood, palette.any)
    )()


def pole(place: Place) -> None:
    rng = place.rng
    thickness = log_uniform(rng, 0.015, 0.16)
    height = pick(rng, (rng.uniform(0.4, 1.3), rng.uniform(1, 2.6), rng.uniform(2, 5)))
    if place.claim(thickness, thickness):
        material = _coat(place)
        lean = rng.normal(0, 0.15 * height, 2) * (rng.random() < 0.12)
        place.rod(_HERE, (*lean, height), thickness, material, pick(rng, ("cylinder", "cylinder", "box")))
        if rng.random() < 0.15:
            place.stand("cylinder", _HERE, (0.3, 0.3, 0.025), material)


def pillar(place: Place) -> None:
    depth, width = place.rng.uniform(0.15, 0.6, 2)
    if place.claim(depth, width):
        shape = pick(place.rng, ("box", "cylinder"))
        place.stand(shape, _HERE, (depth, width, place.rng.uniform(1.5, 7)), place.palette.wall())


def board(place: Place) -> None:
    rng = place.rng
    width = log_uniform(rng, 0.2, 1.6)
    if place.claim(0.05, width):
        lean = rng.normal(0, 0.3) * (rng.random() < 0.2)
        place.rod(_HERE, (lean, 0, rng.uniform(0.4, 2.3)), rng.uniform(0.01, 0.06), _coat(place), "box", width)


def block(place: Place) -> None:
    size = (*place.rng.uniform(0.12, 0.6, 2), log_uniform(place.rng, 0.04, 0.7))
    if place.claim(*size[:2]):
        place.box(_HERE, size, _coat(place))


def bar(place: Place) -> None:
    """A barrier, with posts or with its supports out of sight."""
    rng = place.rng
    half = rng.uniform(0.3, 1.5)
    height = rng.uniform(0.12, 1.5)
    thickness = log_uniform(rng, 0.012, 0.09)
    if place.claim(0.05, 2 * half):
        material = _coat(place)
        place.rod((0, -half, height), (0, half, height), thickness, material, pick(rng, ("cylinder", "box")))
        for y in (-half, half)[: pick(rng, (0, 1, 2, 2))]:
            place.rod((0, y, 0), (0, y, height + thickness), thickness, material)


def frame_table(place: Place) -> None:
    depth, width, height = place.rng.uniform((0.4, 0.5, 0.4), (0.9, 1.5, 1.1))
    if place.claim(depth, width):
        props.on_legs(place, depth, width, height, _coat(place))


def railing(place: Place, length: float = 0.0) -> None:
    rng = place.rng
    length = length or rng.uniform(1, 5)
    if not place.claim(0.04, length):
        return
    material = _coat(place)
    height = pick(rng, (rng.uniform(0.7, 1.2), rng.uniform(0.5, 2.2)))
    thickness = log_uniform(rng, 0.012, 0.05)
    shape = pick(rng, ("box", "cylinder"))
    spacing = log_uniform(rng, 0.1, 1.6)
    width = spacing * rng.uniform(0.5, 0.9) if spacing < 0.2 and rng.random() < 0.4 else thickness  # pickets
    for y in np.linspace(-length / 2, length / 2, int(length / spacing) + 2):
        place.stand(shape, (0, y, 0), (thickness, width, height), material)
    for z in np.linspace(height, 0.12, pick(rng, (1, 2, 2, 3, 5, 9))):
        place.rod((0, -length / 2, z), (0, length / 2, z), thickness * 1.2, material, shape)


def slats(place: Place, width: float, bottom: float, top: float) -> None:
    """A blind or a louvre, which repeats along the search."""
    rng = place.rng
    material = _coat(place)
    spacing = log_uniform(rng, 0.03, 0.2)
    half = spacing * rng.uniform(0.2, 0.55)
    tilt = pick(rng, (0, rng.uniform(-1.2, 1.2)))
    x = half * math.sin(tilt)
    rise = half * math.cos(tilt)
    for z in np.arange(bottom + half, top, spacing):
        place.rod((-x, 0, z - rise), (x, 0, z + rise), 0.004 + 0.05 * spacing, material, "box", width)


def screen(place: Place) -> None:
    width, height = place.rng.uniform((0.6, 0.9), (2.5, 2.4))
    if place.claim(0.1, width):
        slats(place, width, 0.05, height)
        material = _coat(place)
        for side in (-0.5, 0.5):
            place.box((0, side * width, 0), (0.04, 0.04, height), material)


def cable(place: Place, half: float = 0.0, height: float = 0.0) -> None:
    rng = place.rng
    half = half or rng.uniform(0.8, 2.5)
    height = height or rng.uniform(0.4, 2.2)
    sag = rng.uniform(0.02, 0.3) * min(height, half)
    thickness = log_uniform(rng, 0.006, 0.025) * max(1, half / 4)
    material = place.palette.metal()
    if height < 2.5 and not place.claim(0.05, 2 * half):
        return
    points = [(0, half * t, height - sag * (1 - t * t)) for t in np.linspace(-1, 1, 9)]
    for start, end in zip(points, points[1:], strict=False):
        place.rod(start, end, thickness, material)
    for x, y, z in (points[0], points[-1]):
        place.rod((x, y, 0), (x, y, z), 0.02 + 0.02 * height, material)


_COMMON = (pole, pole, board, block, bar)
HAZARDS = (*_COMMON, *_COMMON, frame_table, railing, pillar, screen, cable, props.person, props.chair)


def put_in_view(builder: Builder, station: Station, count: int) -> None:
    """Hazards ahead of a station."""
    rng = builder.rng
    for _ in range(count):
        bearing = station.yaw + rng.uniform(-0.55, 0.55)
        x, y, _ = Place(builder, station.position, bearing).at((log_uniform(rng, 0.6, 5.5), 0, 0))
        pick(rng, HAZARDS)(builder.place(x, y, bearing + math.pi + rng.normal(0, 0.6)))


def put_beside(builder: Builder, station: Station) -> None:
    """Something 0.15 to 0.5 m from a station, in the floor that is kept free for it."""
    rng = builder.rng
    x, y, z = station.position
    depth = log_uniform(rng, 0.03, 0.35)
    place = builder.place(x, y, station.yaw + rng.uniform(-0.5, 0.5))
    place = place.moved((rng.uniform(0.15, 0.5) + depth / 2, 0, 0), rng.normal(0, 0.25))
    shape = pick(rng, ("cylinder", "cylinder", "box", "cushion"))
    width = depth if shape == "cylinder" else log_uniform(rng, 0.05, 0.5)
    height = max(z - place.origin[2] + rng.uniform(-0.3, 1.4), 0.3)
    place.stand(shape, _HERE, (depth, width, height), pick(rng, (_coat(place), place.palette.fabric())))
