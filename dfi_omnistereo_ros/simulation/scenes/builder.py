"""Collects a scene's objects and lamps, and keeps track of the floor that they take."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..tracer.hierarchy import build_hierarchy
from ..tracer.world import WORLD_EXTENT, Scene
from .assets import Model
from .materials import Material, Palette
from .sky import Sky
from .textures import log_uniform, pick

_LEVEL = (1, 0, 0, 0, 1, 0, 0, 0, 1)


class Area(NamedTuple):
    """A rectangle of the ground plan."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, x: float, y: float, half_x: float, half_y: float) -> "Area":
        return cls(x - half_x, y - half_y, x + half_x, y + half_y)

    @property
    def middle(self) -> tuple[float, float]:
        return (self.west + self.east) / 2, (self.south + self.north) / 2

    @property
    def size(self) -> tuple[float, float]:
        return self.east - self.west, self.north - self.south

    def inset(self, margin: float) -> "Area":
        return Area.around(*self.middle, *(max(side / 2 - margin, 0.01) for side in self.size))

    def holds(self, x: float, y: float) -> bool:
        return self.west <= x <= self.east and self.south <= y <= self.north

    def overlaps(self, other: "Area") -> bool:
        return self[0] < other[2] and other[0] < self[2] and self[1] < other[3] and other[1] < self[3]

    def random_point(self, rng: np.random.Generator) -> tuple[float, float]:
        return rng.uniform(self.west, self.east), rng.uniform(self.south, self.north)


class Station(NamedTuple):
    """Where a pair of pictures is taken."""

    position: tuple[float, float, float]
    yaw: float
    pitch: float = 0.0  # downwards
    perspective: bool = False


@dataclass
class Builder:
    palette: Palette
    sky: Sky = field(default_factory=Sky)
    lamps: list[tuple[float, ...]] = field(default_factory=list)
    stations: list[Station] = field(default_factory=list)
    taken: list[Area] = field(default_factory=list)
    levels: list[tuple[Area, float]] = field(default_factory=list)  # where the floor is not at height 0
    _instances: list[tuple[float, ...]] = field(default_factory=list)
    _materials: list[Material] = field(default_factory=list)

    @property
    def rng(self) -> np.random.Generator:
        return self.palette.rng

    def copy(self, rng: np.random.Generator) -> "Builder":
        """One to add to, while this one stays as it is."""
        lists = {name: value.copy() for name, value in vars(self).items() if isinstance(value, list)}
        return Builder(replace(self.palette, rng=rng), self.sky, **lists)

    def add(self, shape: str | int, centre: Any, size: Any, *materials: Material, axes: Any = _LEVEL) -> None:
        """`shape` is a kind from the catalogue, or a model's. `axes` are the object's three, one after the other."""
        if isinstance(shape, str):
            shape = pick(self.rng, self.palette.catalogue.shapes[shape])
        if len(materials) > 1 or not self._materials or self._materials[-1] is not materials[0]:
            self._materials += materials
        self._instances.append((*axes, *centre, *size, shape, len(self._materials) - len(materials)))

    def slab(self, area: Area, bottom: float, top: float, material: Material) -> None:
        if min(area.size) > 1e-4:
            self.add("box", (*area.middle, (bottom + top) / 2), (*area.size, top - bottom), material)

    def lamp(self, position: Any, colour: Any, radius: float, downward: float = 0.0) -> None:
        """`colour` is the light that it casts at one metre. With `downward` 1, it shines like a ceiling panel."""
        self.lamps.append((*position, *colour, radius, downward))

    def is_free(self, area: Area) -> bool:
        return not any(map(area.overlaps, self.taken))

    def claim(self, area: Area) -> bool:
        free = self.is_free(area)
        if free:
            self.taken.append(area)
        return free

    def floor_at(self, x: float, y: float) -> float:
        return next((level for area, level in self.levels if area.holds(x, y)), 0.0)

    def place(self, x: float, y: float, yaw: float = 0.0) -> "Place":
        return Place(self, (x, y, self.floor_at(x, y)), yaw)

    def scene(self) -> Scene:
        instances = np.array(self._instances, np.float32)
        centre = instances[:, 9:12]
        size = np.maximum(np.abs(instances[:, 12:15]), 1e-4)
        half = np.einsum("nij,ni->nj", np.abs(instances[:, :9].reshape(-1, 3, 3)), size / 2)
        nodes, order = build_hierarchy((centre - half) / WORLD_EXTENT, (centre + half) / WORLD_EXTENT, 1)
        instances[:, 12:15] = 1 / size
        materials = np.array([(*material.colour, *material[1:]) for material in self._materials], np.float32)
        lamps = np.array([self.sky.sun_lamp(), *self.lamps], np.float32)
        return Scene(nodes, instances[order], materials, lamps, self.sky.row())


class Place:
    """A frame in which to build something. Its x axis points along `yaw`."""

    def __init__(self, builder: Builder, origin: Any, yaw: float = 0.0):
        self.builder = builder
        self.palette = builder.palette
        self.rng = builder.rng
        self.origin = origin
        self.yaw = yaw
        self._cos = math.cos(yaw)
        self._sin = math.sin(yaw)

    def at(self, offset: Any) -> tuple[float, float, float]:
        x, y, z = offset
        east, north, up = self.origin
        return east + self._cos * x - self._sin * y, north + self._sin * x + self._cos * y, up + z

    def moved(self, offset: Any, turn: float = 0.0) -> "Place":
        return Place(self.builder, self.at(offset), self.yaw + turn)

    def footprint(self, depth: float, width: float) -> Area:
        cos = abs(self._cos) / 2
        sin = abs(self._sin) / 2
        return Area.around(self.origin[0], self.origin[1], cos * depth + sin * width, sin * depth + cos * width)

    def claim(self, depth: float, width: float) -> bool:
        return self.builder.claim(self.footprint(depth, width))

    def stand(self, shape: str | int, foot: Any, size: Any, *materials: Material) -> None:
        """Puts a shape with the middle of its underside at `foot`."""
        centre = self.at((foot[0], foot[1], foot[2] + size[2] / 2))
        axes = (self._cos, self._sin, 0, -self._sin, self._cos, 0, 0, 0, 1)
        self.builder.add(shape, centre, size, *materials, axes=axes)

    def box(self, foot: Any, size: Any, material: Material) -> None:
        self.stand("box", foot, size, material)

    def rod(
        self, start: Any, end: Any, thickness: float, material: Material, shape: str = "cylinder", width: float = 0.0
    ) -> None:
        """A shape stretched between two points. Its `width`, if that differs from its thickness, is level."""
        start = self.at(start)
        end = self.at(end)
        length = math.dist(start, end) + 1e-9
        x, y, z = ((b - a) / length for a, b in zip(start, end, strict=True))
        flat = math.hypot(x, y)
        u, v = (x / flat, y / flat) if flat > 1e-6 else (self._cos, self._sin)
        centre = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
        axes = (u * z, v * z, -flat, -v, u, 0, x, y, z)
        self.builder.add(shape, centre, (thickness, width or thickness, length), material, axes=axes)

    def choose_model(self, use: str) -> tuple[int, Model] | None:
        models = self.palette.catalogue.models.get(use)
        return pick(self.rng, models) if models else None

    def model(self, choice: tuple[int, Model], scale: float = 1.0) -> None:
        """Stands a model here, facing along x, in its own colours or in random ones."""
        shape, model = choice
        rng = self.rng
        size = [side * scale for side in model.size]
        repainted = rng.random() < 0.35
        materials = []
        for colour, swatch in zip(model.colours, model.swatches.tolist(), strict=True):
            if repainted and rng.random() < 0.7:
                materials.append(self.palette.any(min(max(size), 2)))
            elif swatch >= 0:
                tile = min(max(size), 2) * log_uniform(rng, 0.4, 1.2)
                materials.append(self.palette.finish(Material(0.9 * colour**2, swatch, 1.0, tile)))
            else:
                materials.append(self.palette.plain(0.85 * colour**2 + 0.01))
        self.moved((0, 0, 0), math.pi / 2).stand(shape, (0, 0, 0), size, *materials)
