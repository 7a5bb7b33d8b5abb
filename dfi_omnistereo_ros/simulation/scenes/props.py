"""Things that stand in scenes. Each is built at a `Place` and faces along its x axis, if the floor there is free."""

import math
from collections.abc import Callable

import numpy as np

from .builder import Place
from .materials import Material
from .textures import log_uniform, pick

Prop = Callable[[Place], None]
SHAPES = ("box", "box", "box", "cylinder", "cylinder", "ball", "cushion", "cone", "ring", "blob", "vase", "prism")
_HERE = (0, 0, 0)


def modelled(use: str, stand_in: Prop, share: float = 0.85) -> Prop:
    """A model from the assets, or else `stand_in`."""

    def build(place: Place) -> None:
        choice = place.choose_model(use)
        if choice is None or place.rng.random() > share:
            stand_in(place)
        elif place.claim(0.8 * choice[1].size[1], 0.8 * choice[1].size[0]):
            place.model(choice, place.rng.uniform(0.9, 1.1))

    return build


def trinket(place: Place, largest: float = 0.4) -> None:
    """A small thing, which takes no floor."""
    rng = place.rng
    place = place.moved(_HERE, rng.uniform(0, math.tau))
    choice = place.choose_model("small")
    if choice and rng.random() < 0.6:
        place.model(choice, largest * rng.uniform(0.4, 1) / max(choice[1].size))
    else:
        size = log_uniform(rng, largest / 3, largest) * rng.uniform(0.3, 1, 3)
        place.stand(pick(rng, SHAPES), _HERE, size, place.palette.any(size.max()))


def litter(place: Place) -> None:
    if place.claim(0.3, 0.3):
        trinket(place, 0.6)


def on_legs(place: Place, depth: float, width: float, height: float, top: Material) -> None:
    rng = place.rng
    thickness = log_uniform(rng, 0.015, 0.07)
    legs = pick(rng, (top, place.palette.metal()))
    shape = pick(rng, ("box", "cylinder"))
    place.box((0, 0, height - 0.03), (depth, width, 0.03), top)
    for x in (-0.45 * depth, 0.45 * depth):
        for y in (-0.45 * width, 0.45 * width):
            place.stand(shape, (x, y, 0), (thickness, thickness, height - 0.03), legs)


def table(place: Place) -> None:
    rng = place.rng
    depth, width, height = rng.uniform((0.45, 0.6, 0.4), (1.0, 2.0, 1.0))
    if place.claim(depth, width):
        on_legs(place, depth, width, height, pick(rng, (place.palette.wood, place.palette.plain))())
        for x, y in rng.uniform(-0.4, 0.4, (pick(rng, (0, 2, 5, 9)), 2)):
            trinket(place.moved((x * depth, y * width, height)))


def chair(place: Place) -> None:
    if place.claim(0.45, 0.45):
        material = place.palette.any(0.5)
        on_legs(place, 0.45, 0.45, 0.45, material)
        for y in np.linspace(-0.2, 0.2, pick(place.rng, (2, 2, 5))):
            place.box((-0.21, y, 0.45), (0.025, 0.025, 0.4), material)
        place.stand(pick(place.rng, ("box", "cushion")), (-0.2, 0, 0.7), (0.04, 0.45, 0.2), material)


def desk(place: Place) -> None:
    rng = place.rng
    if place.claim(0.75, 1.5):
        on_legs(place, 0.75, 1.5, 0.74, pick(rng, (place.palette.wood, place.palette.whitewash))())
        screen = pick(rng, (place.palette.dark_glass(), place.palette.picture()._replace(glow=1.0)))
        place.box((-0.2, 0, 0.86), (0.025, 0.55, 0.33), screen)
        place.box((-0.23, 0, 0.74), (0.03, 0.07, 0.25), place.palette.metal())
        if rng.random() < 0.4:
            place.box((-0.4, 0, 0), (0.04, 1.5, rng.uniform(1.1, 1.6)), place.palette.fabric())
        for x, y in rng.uniform(-0.3, 0.3, (rng.integers(6), 2)):
            trinket(place.moved((x, 2 * y, 0.74)), 0.3)
        chair(place.moved((0.8, rng.normal(0, 0.2), 0), rng.normal(math.pi, 0.5)))


def sofa(place: Place) -> None:
    width = place.rng.uniform(0.8, 2.2)
    if place.claim(0.9, width):
        material = place.palette.fabric()
        place.stand("cushion", (0, 0, 0.05), (0.9, width, 0.42), material)
        place.stand("cushion", (-0.35, 0, 0.05), (0.25, width, 0.85), material)
        for side in (-0.5, 0.5):
            place.stand("cushion", (0, side * width, 0.05), (0.9, 0.2, 0.6), material)


def shelves(place: Place, width: float = 0.0) -> None:
    rng = place.rng
    width = width or rng.uniform(0.6, 2)
    if not place.claim(0.4, width):
        return
    frame = pick(rng, (place.palette.wood, place.palette.metal, place.palette.whitewash))()
    spacing = rng.uniform(0.3, 0.45)
    boards = int(rng.integers(3, 7))
    goods = [place.palette.picture("print", "photo", "spines", "spines", "carton", "dead leaves") for _ in range(4)]
    for side in (-0.5, 0.5):
        place.box((0, side * width, 0), (0.4, 0.025, boards * spacing), frame)
    if rng.random() < 0.6:
        place.box((-0.19, 0, 0), (0.015, width, boards * spacing), frame)
    for z in np.arange(boards + 1) * spacing:
        place.box((0, 0, z), (0.39, width, 0.025), frame)
        step = log_uniform(rng, 0.1, 0.45)
        size = (rng.uniform(0.12, 0.3), step * rng.uniform(0.7, 0.98), spacing * rng.uniform(0.4, 0.85))
        shape = pick(rng, ("box", "box", "box", "cylinder", "vase", "cushion"))
        material = pick(rng, goods)
        for y in np.arange(step / 2, width - step / 2, step) - width / 2:
            material = material if rng.random() < 0.7 else pick(rng, goods)
            if rng.random() < 0.8:
                place.stand(shape, (rng.uniform(0, 0.05), y, z + 0.025), size, material)


def cabinet(place: Place) -> None:
    rng = place.rng
    depth, width, height = rng.uniform(0.35, (0.7, 2.4, 2.1))
    if place.claim(depth, width):
        material = pick(rng, (place.palette.wood, place.palette.whitewash, place.palette.any))()
        handle = place.palette.metal()
        place.box(_HERE, (depth, width, height), material)
        doors = max(round(width / 0.5), 1)
        for y in (np.arange(doors) + 0.5) * width / doors - width / 2:
            place.box((depth / 2, y, 0.08), (0.036, width / doors - 0.008, height - 0.1), material)
            place.box((depth / 2 + 0.03, y + 0.15, height * 0.6), (0.02, 0.015, 0.12), handle)


def cartons(place: Place, depth: float, width: float, height: float, materials: list[Material]) -> None:
    """Stacks on a pallet."""
    rng = place.rng
    timber = place.palette.wood()
    for y in (-0.45, 0, 0.45):
        place.box((0, y * width, 0), (depth, 0.09, 0.1), timber)
    place.box((0, 0, 0.1), (depth, width, 0.025), timber)
    rows, columns, layers = rng.integers(1, 4, 3).tolist()
    size = (0.96 * depth / rows, 0.96 * width / columns, min(height / layers, 0.7))
    material = pick(rng, materials)
    for row in range(rows):
        for column in range(columns):
            for layer in range(layers - (rng.random() < 0.35)):
                x = depth * ((row + 0.5) / rows - 0.5) + rng.normal(0, 0.012)
                y = width * ((column + 0.5) / columns - 0.5) + rng.normal(0, 0.012)
                place.box((x, y, 0.125 + layer * size[2]), size, material)


def pallet(place: Place) -> None:
    if place.claim(1.0, 1.2):
        cartons(place, 1.0, 1.2, place.rng.uniform(0.4, 2), [place.palette.picture("carton", "carton", "print")])


def barrel(place: Place) -> None:
    width = place.rng.uniform(0.25, 0.6)
    if place.claim(width, width):
        size = (width, width, place.rng.uniform(0.3, 1))
        place.stand(pick(place.rng, ("cylinder", "cone", "vase")), _HERE, size, place.palette.any())


def figure(place: Place) -> None:
    """A walking person."""
    rng = place.rng
    if not place.claim(0.35, 0.45):
        return
    trousers = place.palette.fabric()
    shirt = place.palette.fabric()
    skin = Material(np.array([0.7, 0.45, 0.33]) * rng.uniform(0.15, 1))
    hip = rng.uniform(0.75, 0.95)
    stride = rng.normal(0, 0.18)
    for side in (-1, 1):
        foot = (side * stride, 0.1 * side, 0)
        hand = (-side * stride, 0.27 * side, hip - 0.05)
        place.rod(foot, (0, 0.08 * side, hip + 0.12), 0.15, trousers, "cushion")
        place.stand("cushion", (foot[0] + 0.05, foot[1], 0), (0.27, 0.1, 0.09), place.palette.plain())
        place.rod(hand, (0, 0.2 * side, hip + 0.58), 0.09, shirt, "cushion")
        place.stand("ball", (*hand[:2], hand[2] - 0.1), (0.08, 0.05, 0.14), skin)
    place.stand("cushion", (0, 0, hip - 0.05), (0.24, 0.38, 0.66), shirt)
    place.stand("ball", (0.01, 0, hip + 0.59), (0.19, 0.16, 0.25), skin)
    place.stand("ball", (-0.02, 0, hip + 0.67), (0.2, 0.175, 0.19), Material(skin.colour * rng.uniform(0.05, 0.4)))


def plant(place: Place) -> None:
    if place.claim(0.45, 0.45):
        place.stand("vase", _HERE, (0.35, 0.35, 0.4), place.palette.any(0.4))
        place.stand("foliage", (0, 0, 0.3), place.rng.uniform(0.4, (0.9, 0.9, 1.5)), place.palette.greenery())


def rug(place: Place) -> None:
    size = (*place.rng.uniform(0.8, 3, 2), place.rng.uniform(0.004, 0.015))
    if place.builder.is_free(place.footprint(*size[:2])) or not place.builder.levels:
        place.box(_HERE, size, place.palette.fabric())


def bush(place: Place) -> None:
    size = log_uniform(place.rng, 0.6, 2.5) * place.rng.uniform(0.7, 1.4, 3)
    if place.claim(*size[:2] * 0.8):
        leaves = place.palette.greenery()
        place.stand("foliage", (0, 0, -0.15 * size[2]), size, leaves)
        place.stand("blob", _HERE, size * 0.6, leaves)


def tree(place: Place) -> None:
    rng = place.rng
    crown = rng.uniform(2, 7) * rng.uniform(0.7, 1.3, 3)
    trunk = rng.uniform(1.8, 4)
    if not place.claim(0.6, 0.6):
        return
    place = place.moved(_HERE, rng.uniform(0, math.tau))
    bark = place.palette.textured(("noise", "wood"), 0.7, 1.2, np.array([1, 0.8, 0.6]) * rng.uniform(0.05, 0.25))
    if rng.random() < 0.2:
        place.stand("branches", _HERE, (*crown[:2], crown[2] + trunk), bark)
        return
    leaves = place.palette.greenery()
    place.rod((0, 0, -0.2), (*rng.normal(0, 0.2, 2), trunk + crown[2] / 2), 0.06 * crown[0], bark)
    for _ in range(rng.integers(1, 4)):
        place.stand("foliage", (*rng.normal(0, 0.12, 2) * crown[:2], trunk + rng.normal(0, 0.4)), crown, leaves)
    if rng.random() < 0.5:
        place.stand("blob", (0, 0, trunk + 0.2 * crown[2]), crown * 0.55, leaves)


def saloon(place: Place) -> None:
    rng = place.rng
    length = rng.uniform(3.6, 5)
    cabin = rng.uniform(0.9, 1.5)
    if not place.claim(length, 1.8):
        return
    paint = place.palette.metal()._replace(specular=0.06, roughness=log_uniform(rng, 0.02, 0.15))
    tyre = Material(np.full(3, 0.02))
    place.stand("cushion", (0, 0, 0.2), (length, 1.8, 0.8), paint)
    place.stand("cushion", (-0.3, 0, 0.5), (length * 0.6, 1.6, cabin), place.palette.dark_glass())
    place.stand("cushion", (-0.3, 0, 0.42 + cabin), (length * 0.45, 1.3, 0.1), paint)
    for end in (-1, 1):
        place.box((0.49 * length * end, 0, 0.42), (0.1, 0.5, 0.12), place.palette.picture("print"))
        for side in (-1, 1):
            x = 0.3 * length * end
            place.rod((x, 0.65 * side, 0.32), (x, 0.9 * side, 0.32), 0.64, tyre)
            place.rod((x, 0.8 * side, 0.32), (x, 0.91 * side, 0.32), 0.38, Material(np.full(3, 0.4)))
            place.box((0.46 * length * end, 0.55 * side, 0.62), (0.2, 0.3, 0.14), place.palette.plain())


def signpost(place: Place) -> None:
    rng = place.rng
    if place.claim(0.2, 0.2):
        steel = place.palette.metal()
        height = rng.uniform(2, 8)
        place.rod(_HERE, (0, 0, height), 0.04 + height * rng.uniform(0.005, 0.025), steel)
        if height > 4.5:
            place.rod((0, 0, height), (1.5, 0, height + 0.3), 0.07, steel)
            place.stand("cushion", (1.6, 0, height + 0.2), (0.7, 0.3, 0.15), steel)
        else:
            place.box((0.06, 0, height - 0.6), (0.02, *rng.uniform(0.4, 1, 2)), place.palette.picture("print"))


person = modelled("person", figure, 0.6)
car = modelled("vehicle", saloon, 0.8)
furniture = modelled("furniture", cabinet, 1.0)
ornament = modelled("outdoor", bush)
HOME = (*[furniture] * 10, table, table, chair, sofa, shelves, cabinet, plant, person, litter, rug)
OFFICE = (*[furniture] * 4, desk, desk, desk, table, chair, shelves, cabinet, plant, person, person, barrel)
STORE = (pallet, pallet, pallet, pallet, barrel, barrel, person, table, cabinet, furniture, litter)
OUTDOORS = (tree, tree, modelled("tall outdoor", tree), bush, bush, signpost, signpost, person, barrel, *[ornament] * 3)
