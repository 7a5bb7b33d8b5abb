"""Labelled pairs on disk: Helvipad's layout, and a plain one for users' own data."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..calibration.health import check_images
from ..errors import InputError
from ..geometry.rig import Rig
from ..geometry.sphere import disparity_from_range
from ..images import SUFFIXES, read_image, read_raw, verify
from .labelled import LabelledPair, Labels

_SCENE_TYPES = {"IN": "indoor", "OUT": "outdoor", "NOUT": "night"}


def _files(folder: Path, suffixes: Sequence[str]) -> dict[str, Path]:
    """By path within `folder`, without the suffix. Hidden files, such as macOS's `._` ones, are passed over."""
    if not folder.is_dir():
        raise InputError(f"the folder {folder} is missing")
    found = (
        file for file in sorted(folder.rglob("*")) if file.suffix.lower() in suffixes and not file.name.startswith(".")
    )
    return {file.relative_to(folder).with_suffix("").as_posix(): file for file in found}


def _read_label(path: Path, per_unit: float) -> np.ndarray:
    """16-bit PNG, `per_unit` counts to the unit, or a float array. What is not positive is no label."""
    if path.suffix.lower() == ".npy":
        try:
            label = np.load(path, allow_pickle=False)
        except (ValueError, OSError, EOFError) as error:
            raise InputError(f"the label {path} is not a readable array") from error
        usable, per_unit = label.dtype.kind == "f", 1.0
    else:
        label = read_raw(path)
        usable = label.dtype == np.uint16
    if not usable or label.ndim != 2:
        raise InputError(
            f"the label {path} must be one channel of 16-bit PNG or float .npy, not {label.dtype} {label.shape}"
        )
    return np.where((label > 0) & np.isfinite(label), label / per_unit, np.nan).astype(np.float32)


class _Folders:
    """Sibling folders with one file per frame in each: the top images, the bottom ones, then labels."""

    rig: Rig
    legacy = False

    def __init__(self, root: Path, folders: Sequence[str]):
        listed = [_files(root / name, SUFFIXES if i < 2 else (".png", ".npy")) for i, name in enumerate(folders)]
        self.names = sorted(set().union(*listed[:2]))
        if not self.names:
            raise InputError(f"the folder {root / folders[0]} holds no images")
        for folder, files in zip(folders, listed, strict=True):
            if missing := [name for name in self.names if name not in files]:
                raise InputError(
                    f"{root / folder / missing[0]} is missing ({len(missing)} of {len(self.names)} frames are)"
                )
        self._paths = [[files[name] for files in listed] for name in self.names]

    def __len__(self) -> int:
        return len(self.names)

    def check(self, index: int) -> None:
        """Much quicker than loading the frame."""
        for path in self._paths[index]:
            _read_label(path, 1) if path.suffix.lower() == ".npy" else verify(path)

    def _load(self, index: int, scales: Sequence[float]) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        paths = self._paths[index]
        top, bottom = map(read_image, paths[:2])
        try:
            check_images(top, bottom)
            grid = self.rig.grid(*bottom.shape[:2])
        except InputError as error:
            raise InputError(f"{paths[1]}: {error}") from error
        labels = [_read_label(path, scale) for path, scale in zip(paths[2:], scales, strict=True)]
        for path, label in zip(paths[2:], labels, strict=True):
            if label.shape != (grid.height, grid.width):
                raise InputError(
                    f"the label {path} is {label.shape[1]} × {label.shape[0]}, not {grid.width} × {grid.height}"
                )
        return top, bottom, labels


class Helvipad(_Folders):
    rig = Rig(0.191, (-42.0, 54.0))

    def __init__(self, root: Path, legacy: bool, training: bool):
        self.legacy, suffix = legacy, "" if legacy else "_corrected"
        dense = ["depth_maps_augmented", f"disparity_maps_augmented{suffix}"]
        self._labels = dense if training else ["depth_maps", f"disparity_maps{suffix}", *dense]
        super().__init__(root, ["images_top", "images_bottom", *self._labels])

    def __getitem__(self, index: int) -> LabelledPair:
        top, bottom, labels = self._load(index, (256, 2048, 256, 2048)[: len(self._labels)])
        name = self.names[index]
        scene_type = _SCENE_TYPES.get(name.partition("/")[0].rpartition("_")[2], "other")
        return LabelledPair(top, bottom, Labels(*labels[:2]), Labels(*labels[-2:]), scene_type, name)


class OwnFolder(_Folders):
    """`rig.yaml`, and per split `top/`, `bottom/` and `depth/`. Subfolders of those are scene types."""

    def __init__(self, root: Path, split: str):
        self.rig = Rig.load(root / "rig.yaml")
        super().__init__(root / split, ["top", "bottom", "depth"])

    def __getitem__(self, index: int) -> LabelledPair:
        top, bottom, (depth,) = self._load(index, (1000,))
        elevations = self.rig.grid(*bottom.shape[:2]).elevations * self.rig.bottom.up
        labels, name = (
            Labels(depth, np.degrees(disparity_from_range(depth, elevations, self.rig.baseline))),
            self.names[index],
        )
        return LabelledPair(top, bottom, labels, labels, name.rpartition("/")[0].partition("/")[0] or "other", name)


def open_folder(root: Path, kind: str, split: str, labels: str = "corrected") -> Helvipad | OwnFolder:
    root = root.expanduser()
    if not (root / split).is_dir():
        raise InputError(f"the folder {root / split} is missing")
    return (
        Helvipad(root / split, labels == "legacy", split == "train") if kind == "helvipad" else OwnFolder(root, split)
    )
