"""Openly licensed furniture, photographs and skies, packed into one small file."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from ...errors import InputError
from ...files import atomic
from .meshes import Mesh

VERSION = 1
MAX_FACES = 9000
MAX_FACES_OF_RARE_KINDS = 30000
RARE_KINDS = ("Characters", "Vehicles", "Exterior")
MAX_PARTS = 16
_STEPS = 8191  # of a vertex's coordinates
_Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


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
        Mesh(_undo_steps(vertices) / np.float32(_STEPS) - 0.5, _undo_steps(faces).astype(np.int32), parts)
        for vertices, faces, parts in zip(items("vertices"), items("faces"), items("parts"), strict=True)
    ]
    return Assets(models, meshes, images("swatches"), images("photos"), images("skies"))


def write_assets(path: Path, assets: Assets) -> None:
    lists = {
        "colours": [model.colours for model in assets.models],
        "part_swatches": [model.swatches for model in assets.models],
        "vertices": [_steps(np.rint((mesh.vertices + 0.5) * _STEPS)) for mesh in assets.meshes],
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


def collect_assets(libraries: Sequence[Path], photos: Sequence[Path], skies: Sequence[Path]) -> Assets:
    """From Sweet Home 3D's furniture libraries, pictures, and OpenEXR panoramas."""
    assets = Assets()
    for path in photos:
        photo = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
        if photo is None:
            raise InputError(f"{path} is not a picture")
        assets.photos.append(_at_most(photo, 1024))
    assets.skies.extend(_read_sky(path) for path in skies)
    swatch_numbers: dict[bytes, int] = {}
    for path in libraries:
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path} is not a Sweet Home 3D furniture library")
        with zipfile.ZipFile(path) as library:
            for entry in tqdm(list(_catalogue(library)), path.name, unit="model", disable=None):
                _add_model(assets, library, entry, swatch_numbers)
    return assets


def _at_most(image: np.ndarray, side: int) -> np.ndarray:
    scale = side / min(image.shape[:2])
    return image if scale >= 1 else cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _read_sky(path: Path) -> np.ndarray:
    import OpenEXR

    light = np.maximum(OpenEXR.File(str(path)).channels()["RGB"].pixels.astype(np.float32), 0)
    light /= np.quantile(light, 0.85)
    return (255 * np.sqrt(1 - np.exp(-light))).astype(np.uint8)


def _catalogue(library: zipfile.ZipFile) -> Iterator[dict[str, str]]:
    text = library.read("PluginFurnitureCatalog.properties").decode("latin-1")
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
    if source.count(b"\nf ") > limit:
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
    mesh = Mesh.from_corners(np.rint(points * _STEPS) / _STEPS - 0.5, numbers)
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
