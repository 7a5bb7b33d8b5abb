"""Panoramas with depth labels on disk: Helvipad's layout, and a plain one for users' own data."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..calibration.health import check_same_size
from ..errors import InputError
from ..geometry.rig import Rig
from ..images import SUFFIXES, read_image, verify
from .labelled import LABEL_SUFFIXES, LabelledPair, Labels, check_label_size, files_in, read_label

_SCENE_TYPES = {"IN": "indoor", "OUT": "outdoor", "NOUT": "night"}
_HELVIPAD_COUNTS_PER_METRE = 256
_HELVIPAD_COUNTS_PER_DEGREE = 2048
_MILLIMETRES = 1000


class _Folders:
    """Sibling folders with one file per frame in each. `labels` gives each label folder's counts per unit."""

    rig: Rig
    legacy = False

    def __init__(self, root: Path, top: str, bottom: str, labels: Mapping[str, float]):
        listed = {folder: files_in(root / folder, SUFFIXES) for folder in (top, bottom)}
        listed |= {folder: files_in(root / folder, LABEL_SUFFIXES) for folder in labels}
        self.names = sorted(listed[top] | listed[bottom])
        if not self.names:
            raise InputError(f"the folder {root / top} holds no images")
        for folder, files in listed.items():
            if missing := [name for name in self.names if name not in files]:
                raise InputError(
                    f"{root / folder / missing[0]} is missing ({len(missing)} of {len(self.names)} frames are)"
                )
        self._paths = [[files[name] for files in listed.values()] for name in self.names]
        self._counts_per_unit = list(labels.values())

    def __len__(self) -> int:
        return len(self.names)

    def check(self, index: int) -> None:
        """Much quicker than loading the frame."""
        for path in self._paths[index]:
            if path.suffix.lower() == ".npy":
                read_label(path, 1)
            else:
                verify(path)

    def _load(self, index: int) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        top_path, bottom_path, *label_paths = self._paths[index]
        top, bottom = read_image(top_path), read_image(bottom_path)
        try:
            check_same_size(top, bottom)
            grid = self.rig.grid(*bottom.shape[:2])
        except InputError as error:
            raise InputError(f"{bottom_path}: {error}") from error
        labels = list(map(read_label, label_paths, self._counts_per_unit))
        for path, label in zip(label_paths, labels, strict=True):
            check_label_size(path, label, grid.height, grid.width)
        return top, bottom, labels


class Helvipad(_Folders):
    rig = Rig(0.191, (-42.0, 54.0))

    def __init__(self, root: Path, legacy: bool, training: bool):
        self.legacy = legacy
        version = "" if legacy else "_corrected"
        labels = {}
        for density in ("_augmented",) if training else ("", "_augmented"):
            labels[f"depth_maps{density}"] = _HELVIPAD_COUNTS_PER_METRE
            labels[f"disparity_maps{density}{version}"] = _HELVIPAD_COUNTS_PER_DEGREE
        super().__init__(root, "images_top", "images_bottom", labels)

    def __getitem__(self, index: int) -> LabelledPair:
        top, bottom, labels = self._load(index)
        name = self.names[index]
        sequence = name.partition("/")[0]
        scene_type = _SCENE_TYPES.get(sequence.rpartition("_")[2], "other")
        return LabelledPair(top, bottom, Labels(*labels[:2]), Labels(*labels[-2:]), scene_type, name)


class OwnFolder(_Folders):
    """`rig.yaml`, and per split `top/`, `bottom/` and `depth/`. Subfolders of those are scene types."""

    def __init__(self, root: Path, split: str, rig: Rig | None = None):
        self.rig = rig or Rig.load(root / "rig.yaml")
        super().__init__(root / split, "top", "bottom", {"depth": _MILLIMETRES})

    def __getitem__(self, index: int) -> LabelledPair:
        top, bottom, (depth,) = self._load(index)
        labels = Labels.from_depth(depth, self.rig.grid(*bottom.shape[:2]), self.rig)
        name = self.names[index]
        scene_type = name.partition("/")[0] if "/" in name else "other"
        return LabelledPair(top, bottom, labels, labels, scene_type, name)


def open_folder(
    root: Path, kind: str, split: str, labels: str = "corrected", rig: Rig | None = None
) -> Helvipad | OwnFolder:
    """`rig` takes the place of the folder's own."""
    root = root.expanduser()
    if not (root / split).is_dir():
        raise InputError(f"the folder {root / split} is missing")
    if kind != "helvipad":
        return OwnFolder(root, split, rig)
    frames = Helvipad(root / split, legacy=labels == "legacy", training=split == "train")
    frames.rig = rig or frames.rig
    return frames
