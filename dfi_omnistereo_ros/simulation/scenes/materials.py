"""Materials, and random ones for each use."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from .library import Catalogue
from .textures import log_uniform, pick, random_colour

FITTED = 0.0  # as a tile: one picture fills each side of the object
_RICH = ("dead leaves", "dead leaves", "photo", "photo", "photo", "swatch", "swatch", "marble", "print", "noise")
_PATTERNED = ("tiles", "bricks", "weave", "speckles", "planks", "spines", "wood")


class Material(NamedTuple):
    """The fields are in the order of the tracer's columns."""

    colour: Any  # the mean albedo, in linear light
    texture: int = 0
    contrast: float = 0.0  # 1 is the texture's own
    tile: float = 1.0  # metres per repeat
    turn: float = 0.0  # of the texture, radians
    shift: float = 0.0  # of the texture, tiles
    stain_texture: int = 0  # a second layer, at another scale
    stain_contrast: float = 0.0
    stain_tile: float = 1.0
    specular: float = 0.0  # the share of light that is mirrored head-on
    roughness: float = 0.5
    glow: float = 0.0


@dataclass(frozen=True)
class Palette:
    rng: Generator
    catalogue: Catalogue
    plainness: float = 0.3  # the share of materials with next to no texture
    gloss: float = 0.2  # the share of materials that mirror

    def texture(self, *kinds: str) -> int:
        """Of one of the kinds that the library has."""
        textures = self.catalogue.textures
        return pick(self.rng, textures[pick(self.rng, [kind for kind in kinds if kind in textures])])

    def finish(self, material: Material, gloss: float = 1.0) -> Material:
        rng = self.rng
        if rng.random() < self.gloss * gloss:
            return material._replace(specular=rng.uniform(0.03, 0.08), roughness=log_uniform(rng, 0.01, 0.24))
        return material._replace(specular=pick(rng, (0, 0.04, 0.04)), roughness=rng.uniform(0.25, 0.6))

    def textured(self, kinds: tuple[str, ...], tile: float, contrast: float = 1.0, colour: Any = None) -> Material:
        rng = self.rng
        texture = self.texture(*kinds)
        if colour is None:
            colour = self.catalogue.texture_means[texture] * rng.uniform(0.7, 1.3)
            colour = colour if rng.random() < 0.75 else random_colour(rng) ** 2 * 0.7 + 0.03
        stain_contrast = log_uniform(rng, 0.03, 0.5) * min(contrast, 1)
        stain_tile = tile * pick(rng, (0.23, 2.7, 6.1))
        shift = rng.uniform(0, 2)
        return Material(colour, texture, contrast, tile, 0, shift, self.texture("noise"), stain_contrast, stain_tile)

    def plain(self, colour: Any = None) -> Material:
        """Paint or plastic: quite even, or with a trace of texture."""
        rng = self.rng
        colour = 0.88 * random_colour(rng) ** 2 if colour is None else colour
        if rng.random() < 0.5:
            return self.finish(Material(colour))
        contrast = log_uniform(rng, 0.01, 0.2)
        return self.finish(Material(colour, self.texture("noise", "clouds"), contrast, log_uniform(rng, 0.2, 4)))

    def rich(self, size: float = 1.0) -> Material:
        """For an object about `size` metres across."""
        rng = self.rng
        kinds = _RICH if rng.random() < 0.75 else _PATTERNED
        material = self.textured(kinds, size * log_uniform(rng, 0.4, 3), rng.uniform(0.5, 1.1))
        return self.finish(material._replace(turn=pick(rng, (0, math.pi / 2, rng.uniform(0, math.pi)))))

    def any(self, size: float = 1.0) -> Material:
        if self.rng.random() < self.plainness:
            return self.plain()
        return self.wood() if self.rng.random() < 0.2 else self.rich(size)

    def whitewash(self) -> Material:
        rng = self.rng
        absorbed = rng.random(3)
        tint = 1 - pick(rng, (np.sort(absorbed), absorbed)) * pick(rng, (0.03, 0.1, 0.2, 0.3, 0.6))
        return self.plain(tint * rng.uniform(0.4, 0.88))._replace(roughness=rng.uniform(0.26, 0.7))

    def wall(self) -> Material:
        rng = self.rng
        if rng.random() < 0.25 + self.plainness:
            return self.whitewash()
        kinds = ("bricks", "bricks", "tiles", "planks", "speckles", "noise", "noise", "weave", "swatch", "marble")
        wall = self.textured(kinds, rng.uniform(1, 4), log_uniform(rng, 0.15, 1.2))
        return self.finish(wall._replace(colour=pick(rng, (wall.colour, self.whitewash().colour))), 0.4)

    def floor(self) -> Material:
        rng = self.rng
        if rng.random() < 0.25 * self.plainness:
            return self.finish(self.whitewash(), 2)
        kinds = ("planks", "planks", "planks", "tiles", "tiles", "speckles", "speckles", "noise", "swatch", "marble")
        floor = self.textured(kinds, log_uniform(rng, 0.8, 5), rng.uniform(0.25, 1.4))
        floor = floor._replace(turn=pick(rng, (0, 0, math.pi / 2, math.pi / 2, math.pi / 4)))
        return self.finish(floor._replace(colour=floor.colour * max(1, rng.uniform(0.04, 0.4) / max(floor.colour))), 2)

    def paving(self) -> Material:
        kinds = ("speckles", "speckles", "noise", "bricks", "tiles")
        return self.finish(self.textured(kinds, log_uniform(self.rng, 1, 5), self.rng.uniform(0.3, 1.1)), 0.3)

    def asphalt(self) -> Material:
        rng = self.rng
        colour = rng.uniform(0.07, 0.33) * rng.uniform(0.93, 1.07, 3)
        asphalt = self.textured(("speckles", "noise"), log_uniform(rng, 1, 6), rng.uniform(0.15, 1), colour)
        return self.finish(asphalt._replace(stain_tile=rng.uniform(5, 25), stain_contrast=rng.uniform(0.1, 0.6)), 0.4)

    def greenery(self) -> Material:
        rng = self.rng
        colour = rng.uniform((0.04, 0.1, 0.01), (0.2, 0.25, 0.07)) * (pick(rng, (1, 1, 1, 1, 2.2)), 1, 1)
        return self.textured(("noise", "noise", "speckles"), log_uniform(rng, 0.5, 4), rng.uniform(0.6, 1.5), colour)

    def wood(self) -> Material:
        wood = self.textured(("wood",), self.rng.uniform(0.5, 2))
        return self.finish(wood._replace(turn=pick(self.rng, (0, math.pi / 2))))

    def metal(self) -> Material:
        """Painted, or now and then bare."""
        rng = self.rng
        if rng.random() < 0.15:
            return Material(np.full(3, rng.uniform(0.3, 0.7)), specular=0.5, roughness=rng.uniform(0.08, 0.24))
        vivid = rng.random(3) ** 3 * 0.8 + 0.01
        return self.plain(pick(rng, (vivid, np.full(3, log_uniform(rng, 0.015, 0.85)), None)))

    def fabric(self) -> Material:
        rng = self.rng
        kinds = ("weave", "noise", "noise", "swatch", "dead leaves")
        return self.textured(
            kinds, log_uniform(rng, 0.2, 1.5), log_uniform(rng, 0.1, 1.2), 0.8 * random_colour(rng) ** 2
        )

    def picture(self, *kinds: str) -> Material:
        texture = self.texture(*kinds or ("photo", "photo", "print", "swatch", "dead leaves"))
        return self.finish(Material(self.catalogue.texture_means[texture], texture, 1.0, FITTED, shift=0.5), 0.5)

    def dark_glass(self) -> Material:
        return Material(np.full(3, self.rng.uniform(0.005, 0.05)), specular=0.08, roughness=0.01)

    def glowing(self) -> Material:
        return Material(np.array([0.9, 0.88, self.rng.uniform(0.6, 0.9)]), glow=log_uniform(self.rng, 2, 25))
