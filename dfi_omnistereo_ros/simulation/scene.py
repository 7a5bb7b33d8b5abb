"""A scene is textured triangles under a sky and a few lamps; `Scene.trace` shades rays in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from .shapes import BOX
from .textures import Atlas, log_uniform, random_colour

Vector = Sequence[float] | np.ndarray
_CHUNK = 1 << 15  # rays shaded at once: their arrays stay in the cache
_SKY_DISTANCE = 1e4


@dataclass(frozen=True)
class Material:
    texture: int
    base: Vector  # albedo = base + contrast · texture
    contrast: float
    tile: float = 1.0  # metres per repeat
    gloss: float = 0.0  # share of light that is mirrored
    glow: float = 0.0
    turn: float = 0.0  # of the texture, radians


@dataclass
class Builder:
    """Collects objects. `plainness` is the share of materials with next to no texture."""

    rng: Generator
    atlas: Atlas
    plainness: float = 0.3
    gloss: float = 0.15  # share of materials that mirror
    parts: list[tuple[np.ndarray, Material]] = field(default_factory=list)

    def material(self, size: float = 1.0, plainer: float = 0.0) -> Material:
        """A random material for an object about `size` metres across."""
        rng = self.rng
        texture = int(rng.integers(self.atlas.count))
        plain = rng.random() < self.plainness * (1 + plainer)
        contrast = log_uniform(rng, 0.01, 0.2) if plain else rng.uniform(0.3, 1.2)
        mean = self.atlas.means[texture]
        colour = mean if contrast > 0.7 else 0.15 + 0.8 * random_colour(rng)
        gloss = log_uniform(rng, 0.03, 0.35) if rng.random() < self.gloss else 0.0
        turn = rng.uniform(0, np.pi) if rng.random() < 0.3 else rng.integers(2) * np.pi / 2
        wallpaper = rng.random() < 0.1  # repeats within the search range
        tile = size * (log_uniform(rng, 0.04, 0.3) if wallpaper else log_uniform(rng, 0.4, 4))
        return Material(texture, colour - contrast * mean, contrast, tile, gloss, 0.0, turn)

    def add(
        self, shape: np.ndarray, centre: Vector, size: Vector, material: Material, turn: Vector = (0, 0, 0)
    ) -> None:
        """`turn` is a rotation vector."""
        corners = (shape * size).reshape(-1, 3)
        if np.any(turn):
            corners = corners @ Rotation.from_rotvec(turn).as_matrix().T
        self.parts.append(((corners + centre).reshape(-1, 3, 3), material))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)


def _corner_normals(corners: np.ndarray, areas: np.ndarray, curved: np.ndarray) -> np.ndarray:
    """N × 3 × 3, blended where faces meet at a shallow angle: facets would give plain things a texture to match.

    `areas` are the N faces' normals, scaled by their size.
    """
    own = np.repeat(_unit(areas)[:, None], 3, axis=1)
    vertex = np.unique(np.rint(corners[curved] * 5e3).astype(np.int64) @ [1, 1 << 21, 1 << 42], return_inverse=True)[1]
    sums = np.stack([np.bincount(vertex.ravel(), part.repeat(3)) for part in areas[curved].T], axis=-1)
    blended = _unit(sums)[vertex.reshape(-1, 3)]
    own[curved] = np.where((blended * own[curved]).sum(-1, keepdims=True) > 0.75, blended, own[curved])
    return own


class Scene:
    """Vectors are 3 × N inside this class, so that NumPy works on whole rows."""

    def __init__(self, builder: Builder, lamps: np.ndarray, sun: float):
        """`lamps`: K × 3 positions. `sun`: strength of the one light that casts shadows."""
        rng, self._atlas = builder.rng, builder.atlas
        corners = np.concatenate([part for part, _ in builder.parts]).astype(np.float32)
        self._embree = EmbreeScene(robust=True)
        TriangleMesh(self._embree, corners)
        faces = np.array([len(part) for part, _ in builder.parts])
        owner = np.repeat(np.arange(len(faces)), faces)
        rows = [
            (m.texture, *m.base, m.contrast, m.gloss, m.glow, m.tile, m.turn, *rng.random(2)) for _, m in builder.parts
        ]
        materials = np.array(rows, np.float32)[owner].T
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normal, bent = _unit(areas), _corner_normals(corners, areas, curved=faces[owner] > len(BOX))
        bent[:, 1:] -= bent[:, :1]
        self._bent = np.ascontiguousarray(bent.transpose(1, 2, 0))  # the first corner's, and the steps to the others
        # Textures are projected along the axis nearest to the normal, so they continue over curved surfaces.
        axis = np.abs(normal * [1, 1.01, 1.02]).argmax(1)
        across, up = np.eye(3)[[1, 0, 0]][axis].T, np.eye(3)[[2, 2, 1]][axis].T
        tile, turn = materials[7:9]
        u, v = (np.cos(turn) * across + np.sin(turn) * up) / tile, (np.cos(turn) * up - np.sin(turn) * across) / tile
        self._surfaces = np.concatenate([normal.T, u, v, materials]).astype(np.float32, order="C")
        self._lamps = lamps.astype(np.float32)[..., None]
        self._lamp_reach = np.float32(log_uniform(rng, 3, 40))
        self._sun, self._to_sun = sun, _unit(rng.normal(size=3) * [1, 1, 0] + [0, 0, rng.uniform(0.4, 2)]).astype("f4")
        self._ambient = rng.uniform(0.25, 0.7)
        self._sky = (np.array([0.7, 0.8, 1.0]) ** rng.uniform(0, 2) * log_uniform(rng, 0.4, 3)).astype(np.float32)[
            :, None
        ]
        self._mottle = rng.random() ** 2 * 0.9, rng.normal(0, log_uniform(rng, 0.02, 0.3), (2, 3)).astype(np.float32)
        self._cloudiness = rng.random() ** 2

    def _cast(self, origins: np.ndarray, rays: np.ndarray, query: str) -> np.ndarray:
        origins = np.ascontiguousarray(np.broadcast_to(origins, rays.shape).T)
        return self._embree.run(origins, np.ascontiguousarray(rays.T), query=query, output=query == "INTERSECT" or None)

    def trace(self, origin: Vector, rays: np.ndarray, pixel_angle: float) -> tuple[np.ndarray, ...]:
        """N × 3 unit rays → N × 3 colours (1 is white), N distances (infinite for the sky) and N labels of faces."""
        start = np.asarray(origin, np.float32)[:, None]
        chunks = [
            self._shade(start, np.ascontiguousarray(rays[i : i + _CHUNK].T, np.float32), pixel_angle, mirror=True)
            for i in range(0, len(rays), _CHUNK)
        ]
        colours, distances, faces = (np.concatenate(part, axis=-1) for part in zip(*chunks, strict=True))
        return colours.T, distances, faces

    def _shade(self, origins: np.ndarray, rays: np.ndarray, spread: float, mirror: bool) -> tuple[np.ndarray, ...]:
        hits = self._cast(origins, rays, "INTERSECT")
        sky = hits["primID"] < 0
        distance = np.where(sky, np.float32(_SKY_DISTANCE), hits["tfar"])
        surface = self._surfaces.take(hits["primID"], axis=1, mode="clip")
        normal, to_u, to_v, base = surface[0:3], surface[3:6], surface[6:9], surface[10:13]
        texture, contrast, gloss, glow, tile, _, u0, v0 = surface[9], *surface[13:]
        facing = _dot(normal, rays)
        side = -np.sign(facing)
        point = origins + rays * distance + normal * (side * np.float32(1e-3))
        first, to_second, to_third = self._bent.take(hits["primID"], axis=2, mode="clip")
        normal = first + np.where(sky, 0, hits["u"]) * to_second + np.where(sky, 0, hits["v"]) * to_third
        normal *= side / np.sqrt(_dot(normal, normal) + np.float32(1e-12))
        footprint = distance * np.float32(0.8 * spread) / np.sqrt(np.abs(facing) + np.float32(0.01))
        pattern = self._atlas.sample(texture, _dot(to_u, point) + u0, _dot(to_v, point) + v0, footprint / tile)
        mottle = self._noise(np.where(sky, rays * np.float32(8), point))
        sunlight = self._sunlight(point, normal, ~sky & mirror)
        light = (self._lamplight(point, normal) + sunlight) * (1 + np.float32(self._mottle[0]) * mottle) + glow
        colour = np.maximum(base + contrast * pattern, 0) * light
        if mirror and (shiny := np.flatnonzero((gloss > 0) & ~sky)).size:
            cosine = np.abs(_dot(normal, rays)[shiny])
            seen, *_ = self._shade(point[:, shiny], rays[:, shiny] + 2 * cosine * normal[:, shiny], 6 * spread, False)
            share = gloss[shiny] * (0.6 + 1.4 * (1 - cosine) ** 3)
            colour[:, shiny] += share * (seen - colour[:, shiny])
        if sky.any():
            colour = np.where(sky, self._sky * (1 - 0.3 * rays[2] + np.float32(self._cloudiness) * mottle), colour)
        face = u0 + to_u[0] + to_v[2] + (sunlight > 0)  # changes at outlines, creases and the edges of shadows
        return colour, np.where(sky, np.float32(np.inf), distance), np.where(sky, np.float32(-1), face)

    def _noise(self, point: np.ndarray) -> np.ndarray:
        """Slow variation about 0: stands in for indirect light, stains and clouds."""
        u, v = (_dot(axis, point) for axis in self._mottle[1])
        return self._atlas.sample(np.zeros_like(u), u, v, np.full_like(u, 0.03))[0] * 2 - 1

    def _lamplight(self, point: np.ndarray, normal: np.ndarray) -> np.ndarray:
        light = np.float32(self._ambient) * (1 + np.float32(0.25) * _dot(normal, self._to_sun))
        for lamp in self._lamps:
            offset = lamp - point
            squared = _dot(offset, offset) + np.float32(0.05)
            light += np.maximum(_dot(offset, normal), 0) / (np.sqrt(squared) * (2 + squared * (2 / self._lamp_reach)))
        return light

    def _sunlight(self, point: np.ndarray, normal: np.ndarray, takes_shadows: np.ndarray) -> np.ndarray:
        light = np.maximum(_dot(normal, self._to_sun), 0) * np.float32(self._sun)
        if (lit := np.flatnonzero((light > 0) & takes_shadows)).size:
            towards = np.broadcast_to(self._to_sun[:, None], (3, lit.size))
            light[lit[self._cast(point[:, lit], towards, "OCCLUDED") >= 0]] = 0
        return light
