"""What the data sets share: labels, the files that hold them, and what training and evaluation are given."""

from collections.abc import Sequence, Sized
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from ..errors import InputError
from ..geometry.rig import Rig
from ..geometry.sphere import Grid, disparity_from_range
from ..images import read_raw

LABEL_SUFFIXES = (".png", ".npy")


class Labels(NamedTuple):
    """H × W in the bottom view; NaN where there is none."""

    depth: np.ndarray  # radial metres
    disparity_deg: np.ndarray

    @classmethod
    def from_depth(cls, depth: np.ndarray, grid: Grid, rig: Rig, legacy: bool = False) -> "Labels":
        """`depth` lies on `grid`, in the bottom camera's own pixels."""
        elevations = grid.elevations * rig.bottom.up
        return cls(depth, np.degrees(disparity_from_range(depth, elevations, rig.baseline, legacy)))


class LabelledPair(NamedTuple):
    top: np.ndarray
    bottom: np.ndarray
    labels: Labels  # what is scored
    dense: Labels  # what is trained on, and what the seam is scored against
    scene_type: str
    name: str


class LabelledSet(Protocol):
    rig: Rig
    legacy: bool  # the disparity labels obey Helvipad's first formula

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> LabelledPair: ...


def spread(frames: Sized, limit: int | None) -> list[int]:
    """At most `limit` indices, evenly over the set."""
    return np.linspace(0, len(frames) - 1, min(limit or len(frames), len(frames))).round().astype(int).tolist()


def files_in(folder: Path, suffixes: Sequence[str]) -> dict[str, Path]:
    """By path within `folder`, without the suffix. Hidden files, such as macOS's `._` ones, are passed over."""
    if not folder.is_dir():
        raise InputError(f"the folder {folder} is missing")
    return {
        file.relative_to(folder).with_suffix("").as_posix(): file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in suffixes and not file.name.startswith(".")
    }


def read_label(path: Path, counts_per_unit: float) -> np.ndarray:
    """A 16-bit PNG, or a float array that is in units already. What is not positive is no label."""
    if path.suffix.lower() == ".npy":
        try:
            label = np.load(path, allow_pickle=False)
        except (ValueError, OSError, EOFError) as error:
            raise InputError(f"the label {path} is not a readable array") from error
        usable = label.dtype.kind == "f"
        counts_per_unit = 1.0
    else:
        label = read_raw(path)
        usable = label.dtype == np.uint16
    if not usable or label.ndim != 2:
        raise InputError(
            f"the label {path} must be one channel of 16-bit PNG or float .npy, not {label.dtype} {label.shape}"
        )
    return np.where((label > 0) & np.isfinite(label), label / counts_per_unit, np.nan).astype(np.float32)


def check_label_size(path: Path, label: np.ndarray, height: int, width: int) -> None:
    if label.shape != (height, width):
        raise InputError(f"the label {path} is {label.shape[1]} × {label.shape[0]}, not {width} × {height}")
