"""The mix of scenes."""

from numpy.random import Generator

from . import clutter, indoors, outdoors
from .builder import Builder
from .library import Catalogue
from .materials import Palette

SHARES = {
    indoors.home: 0.22,
    indoors.office: 0.08,
    indoors.corridor: 0.04,
    indoors.warehouse: 0.15,
    indoors.shop: 0.04,
    indoors.hall: 0.07,
    outdoors.street: 0.14,
    outdoors.yard: 0.08,
    clutter.jumble: 0.09,
    clutter.still_life: 0.09,
}


def random_layout(rng: Generator, catalogue: Catalogue) -> Builder:
    layout = list(SHARES)[rng.choice(len(SHARES), p=list(SHARES.values()))]
    builder = Builder(Palette(rng, catalogue, plainness=rng.uniform(0.15, 0.7), gloss=rng.uniform(0.02, 0.35)))
    layout(builder)
    return builder
