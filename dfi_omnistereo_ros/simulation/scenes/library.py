"""Everything that scenes are made of: a stock of arrays for the tracer, and a catalogue of it for the layouts."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from ..tracer.hierarchy import build_hierarchy, shifted
from ..tracer.world import BOX, CYLINDER, MAX_LEAF_SIZE, Stock
from .assets import Assets, Model
from .meshes import Mesh, generated_meshes
from .textures import paint_texture, squares_of, texture_kinds

_SQUARES_PER_PHOTO = 3
_SMALL = 0.55  # metres


@dataclass(frozen=True)
class Catalogue:
    shapes: dict[str, list[int]]  # by kind
    textures: dict[str, list[int]]  # by kind; the assets' "swatch" come first
    texture_means: np.ndarray
    models: dict[str, list[tuple[int, Model]]]  # by use, each with its shape


def build_library(seed: int, variety: int, assets: Assets | None = None) -> tuple[Stock, Catalogue]:
    """Each step of `variety` adds 34 generated textures."""
    assets = assets or Assets()
    rng = np.random.default_rng(seed)
    generated = generated_meshes(rng)
    kinds = texture_kinds(variety)
    pictures = [("swatch", swatch) for swatch in assets.swatches]
    pictures += [("photo", square) for photo in assets.photos for square in squares_of(photo, rng, _SQUARES_PER_PHOTO)]
    pictures += [("photo", square) for sky in assets.skies for square in squares_of(sky[len(sky) // 4 :], rng, 3)]
    pictures += [("sky", cv2.resize(sky, (1024, 1024))) for sky in assets.skies]
    with ThreadPoolExecutor() as pool:
        meshes = pool.map(_mesh_arrays, [mesh for _, mesh in generated] + assets.meshes)
        pictures += zip(kinds, pool.map(paint_texture, kinds, rng.spawn(len(kinds))), strict=True)
        texels, sides, means = zip(*pool.map(_mip_levels, [picture for _, picture in pictures]), strict=True)
        nodes, triangles, normals, parts = zip(*meshes, strict=True)
    roots = _starts(nodes)
    stock = Stock(
        np.concatenate([shifted(*placed) for placed in zip(nodes, roots, _starts(triangles), strict=True)]),
        np.concatenate(triangles),
        np.concatenate(normals),
        np.concatenate(parts),
        np.concatenate(texels),
        np.stack([_starts(texels), sides], axis=1),
        np.array(means, np.float32),
    )
    shapes = defaultdict(list, box=[BOX], cylinder=[CYLINDER])
    for (kind, _), root in zip(generated, roots, strict=False):
        shapes[kind].append(root)
    textures = defaultdict(list)
    for index, (kind, _) in enumerate(pictures):
        textures[kind].append(index)
    models = defaultdict(list)
    for root, model in zip(roots[len(generated) :], assets.models, strict=True):
        for use in (_use(model), "any"):
            models[use].append((root, model))
    return stock, Catalogue(dict(shapes), dict(textures), stock.texture_means, dict(models))


def _starts(arrays: tuple[np.ndarray, ...]) -> list[int]:
    return np.cumsum([0, *map(len, arrays)])[:-1].tolist()


def _mesh_arrays(mesh: Mesh) -> tuple[np.ndarray, ...]:
    corners = mesh.vertices[mesh.faces].astype(np.float32)
    nodes, order = build_hierarchy(corners.min(1), corners.max(1), MAX_LEAF_SIZE)
    corners[:, 1:] -= corners[:, :1]
    normals = np.rint(mesh.corner_normals() * 127).astype(np.int8)
    return nodes, corners.reshape(-1, 9)[order], normals.reshape(-1, 9)[order], mesh.parts[order]


def _mip_levels(picture: np.ndarray) -> tuple[np.ndarray, int, np.ndarray]:
    """The texels, the side and the mean in linear light."""
    side = 1 << max(round(np.log2(min(picture.shape[:2]))), 2)
    levels = [cv2.cvtColor(cv2.resize(picture, (side, side), interpolation=cv2.INTER_CUBIC), cv2.COLOR_RGB2RGBA)]
    while len(levels[-1]) > 2:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    mean = (levels[-1][..., :3].mean((0, 1)) / 255) ** 2
    return np.concatenate([level.view(np.int32).ravel() for level in levels]), side, mean.clip(0.02)


def _use(model: Model) -> str:
    width, depth, height = model.size
    if max(model.size) < _SMALL:
        return "small"
    if model.category == "Characters":
        return "person"
    if model.category == "Vehicles":
        return "vehicle" if max(width, depth) > 2.5 else "outdoor"
    if model.category == "Doors and windows":
        return "door"
    if model.category == "Lights" and height < 1.2:
        return "lamp"
    if height < 0.1:
        return "flat"
    if model.category == "Exterior" or max(width, depth) > 3.2:
        return "tall outdoor" if height > 2.6 else "outdoor"
    return "furniture"
