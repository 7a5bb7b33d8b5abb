"""Rectified pairs of any size and projection, with disparity labels in pixels: one folder to a pair."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..calibration.health import check_same_size
from ..errors import InputError
from ..images import SUFFIXES, read_image
from .labelled import LABEL_SUFFIXES, check_label_size, files_in, read_label

_COUNTS_PER_PIXEL = 256  # as KITTI stores disparity


class DisparityPair(NamedTuple):
    top: np.ndarray
    bottom: np.ndarray
    disparity_px: np.ndarray  # in the bottom view, to the match lower in the top image; NaN where there is no label
    group: str
    name: str


class PairFolder:
    """Every folder under `root` with the files `top`, `bottom` and `disparity`. `root`'s own folders group them."""

    def __init__(self, root: Path):
        images = files_in(root, SUFFIXES)
        labels = files_in(root, LABEL_SUFFIXES)
        wanted = {"top": images, "bottom": images, "disparity": labels}
        self._root = root
        self._folders = sorted({Path(name).parent for name in images | labels if Path(name).name in wanted})
        self._paths = []
        for folder in self._folders:
            paths = {role: files.get((folder / role).as_posix()) for role, files in wanted.items()}
            if missing := [role for role, path in paths.items() if path is None]:
                raise InputError(f"{root / folder / missing[0]} is missing: a pair is top, bottom and disparity")
            self._paths.append([path for path in paths.values() if path])

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: int) -> DisparityPair:
        top_path, bottom_path, label_path = self._paths[index]
        top, bottom = read_image(top_path), read_image(bottom_path)
        try:
            check_same_size(top, bottom)
        except InputError as error:
            raise InputError(f"{bottom_path}: {error}") from error
        label = read_label(label_path, _COUNTS_PER_PIXEL)
        check_label_size(label_path, label, *bottom.shape[:2])
        folder = self._folders[index]
        group = folder.parts[0] if len(folder.parts) > 1 else self._root.resolve().name
        return DisparityPair(top, bottom, label, group, folder.as_posix())
