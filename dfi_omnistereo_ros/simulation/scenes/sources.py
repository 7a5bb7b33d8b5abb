"""Reads furniture libraries, pictures and skies from the files in which they are published."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from ...errors import InputError
from ...images import read_image
from .assets import VERTEX_STEPS, Assets, Model
from .meshes import Mesh

MAX_FACES = 9000
MAX_FACES_OF_RARE_KINDS = 30000
RARE_KINDS = ("Characters", "Vehicles", "Exterior")
MAX_PARTS = 16
_CATALOGUE = "PluginFurnitureCatalog.properties"
_MIN_SIDE = 64  # pixels
_Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def collect_assets(libraries: Sequence[Path], photos: Sequence[Path], skies: Sequence[Path]) -> Assets:
    """From Sweet Home 3D's furniture libraries, pictures, and OpenEXR panoramas."""
    assets = Assets()
    assets.photos.extend(_at_most(_large_enough(read_image(path), path), 1024) for path in photos)
    assets.skies.extend(_at_most(_large_enough(_read_sky(path), path), 1024) for path in skies)
    swatch_numbers: dict[bytes, int] = {}
    for path in libraries:
        if not zipfile.is_zipfile(path) or not zipfile.Path(path, _CATALOGUE).exists():
            raise InputError(f"{path} is not a Sweet Home 3D furniture library")
        with zipfile.ZipFile(path) as library:
            for entry in tqdm(list(_catalogue(library)), path.name, unit="model", disable=None):
                _add_model(assets, library, entry, swatch_numbers)
    return assets


def _large_enough(image: np.ndarray, path: Path) -> np.ndarray:
    if min(image.shape[:2]) < _MIN_SIDE:
        raise InputError(f"{path} is too small for a texture: each side needs {_MIN_SIDE} pixels")
    return image


def _at_most(image: np.ndarray, side: int) -> np.ndarray:
    scale = side / min(image.shape[:2])
    return image if scale >= 1 else cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _read_sky(path: Path) -> np.ndarray:
    import OpenEXR

    try:
        channels = OpenEXR.File(str(path), separate_channels=True).channels()
        light = np.dstack([channels[name].pixels for name in "RGB"]).astype(np.float32)
    except (RuntimeError, KeyError, ValueError) as error:
        raise InputError(f"cannot read {path} as an RGB OpenEXR picture") from error
    light = np.nan_to_num(light).clip(1e-6, 1e6)
    light /= np.quantile(light, 0.85)
    return (255 * np.sqrt(1 - np.exp(-light))).astype(np.uint8)


def _catalogue(library: zipfile.ZipFile) -> Iterator[dict[str, str]]:
    text = library.read(_CATALOGUE).decode("latin-1")
    entries: dict[str, dict[str, str]] = {}
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\s*$", text, re.MULTILINE):
        entries.setdefault(number, {})[key] = value
    yield from entries.values()


def _add_model(
    assets: Assets, library: zipfile.ZipFile, entry: dict[str, str], swatch_numbers: dict[bytes, int]
) -> None:
    import trimesh

    path = PurePosixPath(entry["model"].lstrip("/"))
    source = library.read(str(path))
    limit = MAX_FACES_OF_RARE_KINDS if entry["category"] in RARE_KINDS else MAX_FACES
    if path.suffix != ".obj" or source.count(b"\nf ") > limit:
        return
    folder = f"{path.parent}/"
    beside = {name.removeprefix(folder): library.open(name) for name in library.namelist() if name.startswith(folder)}
    resolver = trimesh.resolvers.ZipResolver(beside)
    loaded = trimesh.exchange.obj.load_obj(BytesIO(source), resolver=resolver)
    parts = [part for part in loaded.get("geometry", {}).values() if "faces" in part]
    parts = sorted(parts, key=lambda part: -len(part["faces"]))
    if not parts:
        return
    corners = [np.asarray(part["vertices"])[trimesh.geometry.triangulate_quads(part["faces"])] for part in parts]
    turn = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    points = np.concatenate(corners) @ (_Y_UP_TO_Z_UP @ turn).T
    points = (points - points.min((0, 1))) / (np.ptp(points, axis=(0, 1)) + 1e-9)
    numbers = np.repeat(np.arange(len(parts)) % MAX_PARTS, [len(part) for part in corners])
    mesh = Mesh.from_corners(np.rint(points * VERTEX_STEPS) / VERTEX_STEPS - 0.5, numbers)
    if len(mesh.faces) > 1.5 * limit or len(mesh.vertices) >= 1 << 16:
        return
    looks = [_look(part.get("visual"), assets.swatches, swatch_numbers) for part in parts[:MAX_PARTS]]
    colours, swatches = zip(*looks, strict=True)
    width, depth, height = (max(float(entry[side]) / 100, 0.002) for side in ("width", "depth", "height"))
    size = (width, depth, height)
    assets.models.append(Model(entry["name"], entry["category"], size, np.array(colours, "f4"), np.array(swatches)))
    assets.meshes.append(mesh)


def _look(visual: Any, swatches: list[np.ndarray], swatch_numbers: dict[bytes, int]) -> tuple[np.ndarray, int]:
    """A part's colour and the number of its texture, which joins `swatches` if it is new."""
    material = getattr(visual, "material", None)
    if material is None:
        return np.full(3, 0.7), -1
    if material.image is None:
        return material.diffuse[:3] / 255, -1
    image = _at_most(np.asarray(material.image.convert("RGB")), 512)
    colour = image.mean((0, 1)) / 255
    if min(image.shape[:2]) < 128 or image.std((0, 1)).max() < 3:
        return colour, -1
    number = swatch_numbers.setdefault(cv2.resize(image, (8, 8)).tobytes(), len(swatches))
    if number == len(swatches):
        swatches.append(image)
    return colour, number
