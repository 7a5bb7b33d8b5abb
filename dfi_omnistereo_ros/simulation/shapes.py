"""Triangle meshes that fill the cube −0.5..0.5, as N × 3 × 3 corners."""

import numpy as np
from numpy.random import Generator


def lathe(profile: np.ndarray, sides: int) -> np.ndarray:
    """Turn K × 2 (radius, z) points about the z axis."""
    turn = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    radius, z = profile[:, :1], profile[:, 1:]
    rings = np.stack(np.broadcast_arrays(radius * np.cos(turn), radius * np.sin(turn), z), axis=-1)
    a, b, c, d = rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]
    triangles = np.concatenate([np.stack([a, b, c], axis=2), np.stack([a, c, d], axis=2)]).reshape(-1, 3, 3)
    area = np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1)
    return triangles[area > 1e-9]


_CAN = np.array([[0, -0.5], [0.5, -0.5], [0.5, 0.5], [0, 0.5]])
_ARC = np.linspace(0, np.pi, 11)
BOX = lathe(_CAN * [2**0.5, 1], 4)
CYLINDER = lathe(_CAN, 16)
CONE = lathe(_CAN[[0, 1, 3]], 16)
BALL = lathe(np.stack([np.sin(_ARC), -np.cos(_ARC)], axis=1) / 2, 16)
RING = lathe(np.stack([0.45 + 0.05 * np.cos(2 * _ARC), 0.5 * np.sin(2 * _ARC)], axis=1), 20)
CUSHION = np.sign(BALL) * np.abs(2 * BALL).round(9) ** 0.4 / 2


def blob(rng: Generator) -> np.ndarray:
    waves = np.sin(BALL @ rng.normal(0, 5, (3, 4)) + rng.uniform(0, 6, 4))
    return BALL * (1 + 0.13 * waves.sum(-1, keepdims=True))


def vase(rng: Generator) -> np.ndarray:
    wall = np.stack([rng.uniform(0.1, 0.5, 5), np.linspace(-0.5, 0.5, 5)], axis=1)
    return lathe(np.concatenate([_CAN[:1], wall, _CAN[3:]]), 14)


def foliage(rng: Generator, leaves: int) -> np.ndarray:
    centres = rng.normal(0, 0.18, (6, 3))[rng.integers(6, size=leaves)] + rng.normal(0, 0.11, (leaves, 3))
    return centres[:, None] + rng.normal(0, rng.uniform(0.02, 0.06), (leaves, 3, 3))


def random_shape(rng: Generator) -> np.ndarray:
    fixed = (BOX, BOX, BOX, CYLINDER, CONE, BALL, RING, CUSHION)
    choice = rng.integers(len(fixed) + 3)
    return fixed[choice] if choice < len(fixed) else vase(rng) if choice == len(fixed) else blob(rng)
