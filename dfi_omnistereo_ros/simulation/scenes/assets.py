"""Openly licensed furniture, photographs and skies, packed into one small file."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import InputError
from ...files import atomic
from .meshes import Mesh

VERSION = 1
VERTEX_STEPS = 8191  # of a vertex's coordinates


@dataclass(frozen=True)
class Model:
    name: str
    category: str
    size: tuple[float, float, float]  # metres; the front faces −y
    colours: np.ndarray  # parts × 3, as displayed, 0..1
    swatches: np.ndarray  # each part's index into `Assets.swatches`, or −1


@dataclass(frozen=True)
class Assets:
    models: list[Model] = field(default_factory=list)
    meshes: list[Mesh] = field(default_factory=list)  # one for each model
    swatches: list[np.ndarray] = field(default_factory=list)  # the models' textures, RGB
    photos: list[np.ndarray] = field(default_factory=list)
    skies: list[np.ndarray] = field(default_factory=list)  # equirectangular


def read_assets(path: Path) -> Assets:
    try:
        with np.load(path) as archive:
            stored = dict(archive)
        version = stored["version"]
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a whole file from `dfi-omnistereo assets`") from error
    if version != VERSION:
        raise InputError(f"{path} has version {version}, and this release reads {VERSION}: pack it again")

    def items(name: str) -> list[np.ndarray]:
        return np.split(stored[name], stored[f"{name}_ends"])[:-1]

    def images(name: str) -> list[np.ndarray]:
        return [np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)) for data in items(name)]

    descriptions = (stored["names"].tolist(), stored["categories"].tolist(), map(tuple, stored["sizes"].tolist()))
    models = [Model(*row) for row in zip(*descriptions, items("colours"), items("part_swatches"), strict=True)]
    meshes = [
        Mesh(_undo_steps(vertices) / np.float32(VERTEX_STEPS) - 0.5, _undo_steps(faces).astype(np.int32), parts)
        for vertices, faces, parts in zip(items("vertices"), items("faces"), items("parts"), strict=True)
    ]
    return Assets(models, meshes, images("swatches"), images("photos"), images("skies"))


def write_assets(path: Path, assets: Assets) -> None:
    lists = {
        "colours": [model.colours for model in assets.models],
        "part_swatches": [model.swatches for model in assets.models],
        "vertices": [_steps(np.rint((mesh.vertices + 0.5) * VERTEX_STEPS)) for mesh in assets.meshes],
        "faces": [_steps(mesh.faces) for mesh in assets.meshes],
        "parts": [mesh.parts for mesh in assets.meshes],
        "swatches": [_jpeg(image) for image in assets.swatches],
        "photos": [_jpeg(image) for image in assets.photos],
        "skies": [_jpeg(image) for image in assets.skies],
    }
    arrays: dict[str, Any] = {
        "version": VERSION,
        "names": [model.name for model in assets.models],
        "categories": [model.category for model in assets.models],
        "sizes": [model.size for model in assets.models],
    }
    for name, items in lists.items():
        arrays[name] = np.concatenate(items or [np.zeros(0)])
        arrays[f"{name}_ends"] = np.cumsum([len(item) for item in items], dtype=np.int64)
    with atomic(path) as partial, open(partial, "wb") as stream:
        np.savez_compressed(stream, **arrays)


def _steps(values: np.ndarray) -> np.ndarray:
    """Differences between rows compress better than the rows. They wrap around in 16 bits."""
    return np.diff(values.astype(np.int64), axis=0, prepend=0).astype(np.uint16)


def _undo_steps(steps: np.ndarray) -> np.ndarray:
    return np.cumsum(steps, axis=0, dtype=np.uint16)


def _jpeg(image: np.ndarray) -> np.ndarray:
    return cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
