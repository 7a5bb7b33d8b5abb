"""Triangle meshes that fill the cube −0.5..0.5."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

_CREASE_COSINE = 0.8
_ARC = np.linspace(0, np.pi, 17)


@dataclass(frozen=True)
class Mesh:
    vertices: np.ndarray  # V × 3
    faces: np.ndarray  # F × 3 indices
    parts: np.ndarray  # F: which of an object's materials each face has

    @classmethod
    def from_corners(cls, corners: np.ndarray, parts: np.ndarray | None = None) -> "Mesh":
        """From F × 3 × 3 points. Equal points become one vertex, numbered in the order of first use."""
        points = corners.reshape(-1, 3)
        keys = np.rint((points + 1) * 1e5).astype(np.int64) @ [1, 1 << 20, 1 << 40]
        _, first_use, vertex = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first_use)
        faces = np.argsort(order)[vertex].reshape(-1, 3)
        parts = np.zeros(len(faces)) if parts is None else parts
        return cls(points[first_use[order]].astype(np.float32), faces.astype(np.int32), parts.astype(np.uint8))

    def corner_normals(self) -> np.ndarray:
        """F × 3 × 3, blended where faces meet at a shallow angle: facets would give plain things a texture to match."""
        corners = self.vertices[self.faces]
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        own = _unit(areas)[:, None]
        sums = np.stack([np.bincount(self.faces.ravel(), axis.repeat(3)) for axis in areas.T], axis=-1)
        blended = _unit(sums.astype(np.float32))[self.faces]
        return np.where((blended * own).sum(-1, keepdims=True) > _CREASE_COSINE, blended, own)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)


def _skin(grid: np.ndarray) -> np.ndarray:
    """Rows × columns × 3 points → the corners of the triangles between them."""
    upper = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:]], axis=2)
    lower = np.stack([grid[:-1, :-1], grid[1:, 1:], grid[1:, :-1]], axis=2)
    return np.concatenate([upper, lower]).reshape(-1, 3, 3)


def _lathe(radius: np.ndarray, z: np.ndarray, sides: int = 24) -> np.ndarray:
    turn = np.arange(sides + 1) * 2 * np.pi / sides
    rings = np.broadcast_arrays(radius[:, None] * np.cos(turn), radius[:, None] * np.sin(turn), z[:, None])
    return _skin(np.stack(rings, axis=-1))


def _ball(rng: Generator) -> np.ndarray:
    return _lathe(np.sin(_ARC), -np.cos(_ARC))


def _cushion(rng: Generator) -> np.ndarray:
    ball = _ball(rng)
    return np.sign(ball) * np.abs(ball).round(9) ** rng.uniform(0.2, 0.5)


def _cone(rng: Generator) -> np.ndarray:
    return _lathe(np.array([0, 1, rng.uniform(0, 0.7), 0]), np.array([0, 0, 1, 1]))


def _ring(rng: Generator) -> np.ndarray:
    return _lathe(1 + rng.uniform(0.03, 0.3) * np.cos(2 * _ARC), np.sin(2 * _ARC), 32)


def _blob(rng: Generator) -> np.ndarray:
    ball = _ball(rng)
    waves = np.sin(ball @ rng.normal(0, 2.5, (3, 5)) + rng.uniform(0, 6, 5))
    return ball * (1 + 0.12 * waves.sum(-1, keepdims=True))


def _vase(rng: Generator) -> np.ndarray:
    z = np.linspace(0, 1, 14)
    radius = 1 + rng.uniform(0.1, 0.6) * np.sin(z * rng.uniform(2, 9) + rng.uniform(0, 6))
    return _lathe(np.r_[0, radius], np.r_[0, z])


def _foliage(rng: Generator) -> np.ndarray:
    leaves = int(rng.choice([150, 500, 1500, 4000]))
    clumps = _unit(rng.normal(size=(14, 3))) * rng.uniform(0.3, 1, (14, 1))
    centres = clumps[rng.integers(14, size=leaves)] + rng.normal(0, 0.2, (leaves, 3)).clip(-0.4, 0.4)
    return centres[:, None] + rng.normal(0, rng.uniform(1.3, 2.6) / leaves**0.45, (leaves, 3, 3))


def _branches(rng: Generator) -> np.ndarray:
    """A bare tree."""
    limbs = []
    tips = [(np.zeros(3), np.array([0.0, 0, 1]), 0.05)]
    for level in range(5):
        parents, tips = tips, []
        for start, step, radius in parents:
            ring = _unit(np.cross(step, [[1, 0, 0.1], [0.3, 1, 0], [-1, 0.4, 0], [-0.3, -1, 0], [1, 0, 0.1]])) * radius
            limbs.append(_skin(np.stack([start + ring, start + step + 0.65 * ring])))
            for _ in range(3):
                onward = _unit(_unit(step) + rng.normal((0, 0, 0.2), 0.5)) * 0.75 ** (level + 1)
                tips.append((start + step * rng.uniform(0.6, 1), onward, radius * 0.58))
    return np.concatenate(limbs)


def _drape(rng: Generator) -> np.ndarray:
    """A curtain in the x-z plane."""
    x, z = np.meshgrid(np.linspace(0, 1, 80), np.linspace(0, 1, 6))
    folds = sum(np.sin(x * rng.uniform(15, 70) + z * rng.normal(0, 2) + rng.uniform(0, 6)) for _ in range(3))
    return _skin(np.stack([x, folds, z], axis=-1))


def _crumple(rng: Generator) -> np.ndarray:
    """Cloth or rough ground in the x-y plane."""
    plane = np.stack(np.meshgrid(*[np.linspace(0, 1, 28)] * 2), axis=-1)
    height = np.abs(np.sin(plane @ rng.normal(0, 5, (2, 6)) + rng.uniform(0, 6, 6))).sum(-1)
    return _skin(np.dstack([plane, height * np.sin(np.pi * plane).prod(-1).clip(0) ** 0.5]))


def _prism(rng: Generator) -> np.ndarray:
    return _lathe(np.array([0.0, 1, 1, 0]), np.array([0, 0, 1, 1]), int(rng.choice([3, 5, 6])))


def _arch(rng: Generator) -> np.ndarray:
    """Half a hoop of square section, in the x-z plane."""
    inner = rng.uniform(0.8, 0.97)
    section = np.array([[inner, 0], [1, 0], [1, 1], [inner, 1], [inner, 0]])
    radius, y = section[:, :1], section[:, 1:]
    return _skin(np.stack(np.broadcast_arrays(radius * np.cos(_ARC), y, radius * np.sin(_ARC)), axis=-1))


# Each kind's maker, and how many variants it has.
_MAKERS = {
    "ball": (_ball, 1),
    "cushion": (_cushion, 4),
    "cone": (_cone, 4),
    "ring": (_ring, 4),
    "blob": (_blob, 10),
    "vase": (_vase, 10),
    "foliage": (_foliage, 10),
    "branches": (_branches, 4),
    "drape": (_drape, 5),
    "crumple": (_crumple, 5),
    "prism": (_prism, 4),
    "arch": (_arch, 3),
}


def generated_meshes(rng: Generator) -> list[tuple[str, Mesh]]:
    meshes = []
    for kind, (make, variants) in _MAKERS.items():
        for _ in range(variants):
            corners = make(rng)
            corners = (corners - corners.min((0, 1))) / np.ptp(corners, axis=(0, 1)) - 0.5
            meshes.append((kind, Mesh.from_corners(corners)))
    return meshes
