"""The rig's own mask, and what calibration adds to it."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ...depth.mask import mask_on, read_mask
from ...geometry.rig import Rig, rows_of
from ...geometry.sphere import Grid

_WIDTH = 960


class GrowingMask:
    """Once something is added, it is written to `path`."""

    def __init__(self, rig: Rig, path: Path):
        self._path = path
        self._grid = Grid(rows_of(rig.band_deg, _WIDTH), _WIDTH, rig.band_deg)
        self.keep = mask_on(read_mask(rig), rig, self._grid)
        self.is_new = False

    def hide(self, hidden: np.ndarray, grid: Grid) -> None:
        """The rows beyond `grid`, towards the poles, are taken to be like its last."""
        self.keep = self.keep & ~grid.nearest(hidden, self._grid.rays())
        self.is_new = True
        self._path.write_bytes(cv2.imencode(".png", self.keep.astype(np.uint8) * 255)[1].tobytes())

    def keeps(self, rays: np.ndarray) -> np.ndarray:
        return self._grid.nearest(self.keep, rays)

    def applied_to(self, rig: Rig) -> Rig:
        return replace(rig, mask=str(self._path)) if self.is_new else rig
