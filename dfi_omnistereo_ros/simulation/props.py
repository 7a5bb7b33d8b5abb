"""Things that stand in scenes. Each takes the builder and a `Place` on the ground."""

from dataclasses import dataclass, replace

import numpy as np

from .scene import Builder, Material, Vector
from .shapes import BALL, BOX, CUSHION, CYLINDER, blob, foliage, random_shape, vase
from .textures import log_uniform


@dataclass(frozen=True)
class Place:
    builder: Builder
    origin: Vector
    yaw: float

    def at(self, offset: Vector) -> np.ndarray:
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return np.add(self.origin, (cos * offset[0] - sin * offset[1], sin * offset[0] + cos * offset[1], offset[2]))

    def stand(self, shape: np.ndarray, foot: Vector, size: Vector, material: Material) -> None:
        """Put a shape with the middle of its underside at `foot`."""
        self.builder.add(shape, self.at(foot) + (0, 0, size[2] / 2), size, material, (0, 0, self.yaw))


def trinket(place: Place, foot: Vector = (0, 0, 0), largest: float = 0.7) -> None:
    rng = place.builder.rng
    size = log_uniform(rng, largest / 5, largest) * rng.uniform(0.4, 1, 3)
    replace(place, origin=place.at(foot), yaw=rng.uniform(0, 6)).stand(
        random_shape(rng), (0, 0, 0), size, place.builder.material(size.max())
    )


def _on_legs(place: Place, length: float, width: float, height: float, material: Material) -> None:
    thick = place.builder.rng.uniform(0.02, 0.07)
    place.stand(BOX, (0, 0, height), (length, width, thick), material)
    for x in (-0.45 * length, 0.45 * length):
        for y in (-0.45 * width, 0.45 * width):
            place.stand(BOX, (x, y, 0), (thick, thick, height), material)


def table(place: Place) -> None:
    rng = place.builder.rng
    length, width, height = rng.uniform((0.6, 0.5, 0.4), (2.2, 1.1, 1.0))
    _on_legs(place, length, width, height, place.builder.material(plainer=0.5))
    for _ in range(rng.integers(7)):
        trinket(place, (*rng.uniform(-0.4, 0.4, 2) * (length, width), height + 0.02), 0.5)


def chair(place: Place) -> None:
    material, rng = place.builder.material(0.5), place.builder.rng
    _on_legs(place, 0.45, 0.45, 0.45, material)
    place.stand(CUSHION if rng.random() < 0.5 else BOX, (0.21, 0, rng.uniform(0.45, 0.7)), (0.05, 0.45, 0.4), material)


def sofa(place: Place) -> None:
    material, length = place.builder.material(plainer=0.5), place.builder.rng.uniform(0.8, 2.2)
    place.stand(CUSHION, (0, 0, 0.05), (0.9, length, 0.45), material)
    place.stand(CUSHION, (0.4, 0, 0.05), (0.25, length, 0.9), material)
    for side in (-0.5, 0.5):
        place.stand(CUSHION, (0, side * length, 0.05), (0.9, 0.2, 0.65), material)


def shelf(place: Place) -> None:
    rng, material = place.builder.rng, place.builder.material(plainer=0.5)
    length, boards = rng.uniform(0.6, 2), int(rng.integers(2, 7))
    for side in (-0.5, 0.5):
        place.stand(BOX, (0, side * length, 0), (0.35, 0.03, boards * 0.35), material)
    for z in np.arange(boards + 1) * 0.35:
        place.stand(BOX, (0, 0, z), (0.35, length, 0.03), material)
        for y in rng.uniform(-0.42, 0.42, rng.integers(4)) * length:
            place.stand(BOX, (0, y, z), rng.uniform((0.15, 0.03, 0.1), 0.32), place.builder.material(0.3))


def cabinet(place: Place) -> None:
    place.stand(BOX, (0, 0, 0), place.builder.rng.uniform(0.3, (0.8, 2, 2.1)), place.builder.material(plainer=0.5))


def post(place: Place) -> None:
    rng = place.builder.rng
    thick, height = log_uniform(rng, 0.02, 0.5), rng.uniform(1, 5)
    place.stand(CYLINDER if rng.random() < 0.6 else BOX, (0, 0, 0), (thick, thick, height), place.builder.material())
    if rng.random() < 0.4:
        place.stand(BOX, (0, 0, height * 0.8), (thick + 0.02, *rng.uniform(0.3, 0.9, 2)), place.builder.material(0.5))


def pole(place: Place) -> None:
    thick = log_uniform(place.builder.rng, 0.02, 0.1)
    place.stand(CYLINDER, (0, 0, 0), (thick, thick, place.builder.rng.uniform(0.8, 2.4)), place.builder.material(0.3))


def railing(place: Place) -> None:
    rng, material = place.builder.rng, place.builder.material(plainer=1)
    length, height, thick = rng.uniform((1, 0.7, 0.015), (4, 2, 0.06))
    for y in np.arange(-length / 2, length / 2, log_uniform(rng, 0.12, 1)):
        place.stand(BOX, (0, y, 0), (thick, thick, height), material)
    for z in np.linspace(height, 0.1, rng.integers(1, 5)):
        place.stand(BOX, (0, 0, z), (thick * 1.2, length, thick), material)


def stairs(place: Place) -> None:
    material, width = place.builder.material(), place.builder.rng.uniform(0.8, 2)
    for step in range(place.builder.rng.integers(3, 10)):
        place.stand(BOX, (0.28 * step - 1, 0, 0), (0.28, width, 0.17 * (step + 1)), material)


def person(place: Place) -> None:
    legs, body, skin = (place.builder.material(0.5) for _ in range(3))
    for side in (-1, 1):
        place.stand(CUSHION, (place.builder.rng.normal(0, 0.08), 0.1 * side, 0), (0.16, 0.16, 0.95), legs)
        place.stand(CUSHION, (0, 0.26 * side, 0.8), (0.1, 0.1, 0.65), body)
    place.stand(CUSHION, (0, 0, 0.85), (0.26, 0.42, 0.65), body)
    place.stand(BALL, (0, 0, 1.5), (0.2, 0.18, 0.25), skin)


def plant(place: Place) -> None:
    rng = place.builder.rng
    place.stand(vase(rng), (0, 0, 0), (0.35, 0.35, 0.4), place.builder.material(0.4))
    place.stand(
        foliage(rng, int(rng.integers(40, 400))), (0, 0, 0.35), rng.uniform(0.5, 1.3, 3), place.builder.material(0.5)
    )


def tree(place: Place) -> None:
    rng, leaves = place.builder.rng, replace(place.builder.material(), gloss=0.0)
    trunk, crown = rng.choice([0, rng.uniform(1.5, 4)]), rng.uniform(1, 5) * rng.uniform(0.7, 1.3, 3)
    place.stand(CYLINDER, (0, 0, 0), (0.08 * crown[0], 0.08 * crown[0], trunk + crown[2] / 2), place.builder.material())
    place.stand(foliage(rng, int(rng.integers(300, 2000))), (0, 0, trunk - 0.2), crown, leaves)
    if rng.random() < 0.5:
        place.stand(blob(rng), (0, 0, trunk + 0.1 * crown[2]), crown * 0.6, leaves)


def car(place: Place) -> None:
    builder, rng = place.builder, place.builder.rng
    paint = replace(builder.material(2, plainer=1.5), gloss=rng.uniform(0.05, 0.4) * (builder.gloss > 0))
    dark = Material(0, np.full(3, rng.uniform(0, 0.1)), 0.05)
    length, cabin = rng.uniform(3.5, 5), rng.uniform(0.9, 1.6)
    place.stand(CUSHION, (0, 0, 0.2), (length, 1.8, 0.8), paint)
    place.stand(CUSHION, (-0.3, 0, 0.5), (length * 0.6, 1.6, cabin), replace(dark, gloss=paint.gloss * 1.2))
    place.stand(CUSHION, (-0.3, 0, 0.42 + cabin), (length * 0.45, 1.3, 0.1), paint)
    for x in (-1, 1):
        for y in (-1, 1):
            place.stand(BALL, (0.3 * length * x, 0.8 * y, 0), (0.66, 0.28, 0.66), dark)
            place.stand(BOX, (0.47 * length * x, 0.5 * y, 0.6), (0.2, 0.35, 0.15), builder.material(0.3))


INDOOR = (
    table,
    table,
    chair,
    chair,
    sofa,
    shelf,
    cabinet,
    cabinet,
    post,
    railing,
    stairs,
    person,
    plant,
    trinket,
    trinket,
)
OUTDOOR = (car, car, car, tree, tree, tree, post, post, railing, person, cabinet, stairs)
