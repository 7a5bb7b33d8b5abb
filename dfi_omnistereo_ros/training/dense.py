"""Depth at every pixel of every frame, as scoring against labels needs: no filter, and no frame refused."""

from contextlib import suppress
from functools import lru_cache

import numpy as np
import torch

from ..data.labelled import LabelledPair, LabelledSet, Labels
from ..errors import RigError
from ..geometry.aligner import Aligner
from ..geometry.alignment import Alignment
from ..geometry.rectification import Pyramid, Rectifier, Views, regridded
from ..geometry.rig import Rig
from ..geometry.sphere import disparity_from_range
from ..mapping.frame import Frame
from ..model.config import Conventions
from ..model.network import StereoNetwork
from ..pipeline import Pipeline


class LenientRectifier:
    """Aligns an uncalibrated rig where the weights want that. A frame that fails keeps the last alignment."""

    def __init__(self, rig: Rig, conventions: Conventions):
        self._rig, self._conventions, self._aligner = rig, conventions, Aligner(rig)
        self._rectifier = lru_cache(1)(Rectifier)

    def __call__(self, top: np.ndarray, bottom: np.ndarray) -> tuple[Rectifier, Views]:
        views, shape, conventions = (Pyramid(top), Pyramid(bottom)), bottom.shape[:2], self._conventions
        if conventions.align and self._rig.rotation_deg is None:
            with suppress(RigError):
                self._aligner.update(views)
        alignment = (conventions.align and self._aligner.alignment) or Alignment()
        width = conventions.working_width(self._rig.grid(*shape).width)
        return self._rectifier(self._rig, shape, width, conventions.band_deg, alignment), views


class DensePredictor:
    def __init__(self, network: StereoNetwork, frames: LabelledSet, iterations: int | None = None):
        self._network, self._frames, self._iterations = network, frames, iterations or network.conventions.iterations
        self._rectify = LenientRectifier(frames.rig, network.conventions)

    @torch.no_grad()
    def __call__(self, pair: LabelledPair) -> tuple[Labels, Frame]:
        """A prediction on the labels' pixels, in the labels' convention."""
        rig, (rectifier, views) = self._frames.rig, self._rectify(pair.top, pair.bottom)
        frame = Pipeline(self._network, rig, rectifier, None, self._iterations, None)(views)
        grid = rig.grid(*pair.bottom.shape[:2])
        depth, disparity = (regridded(values, frame.grid, grid) for values in (frame.depth, frame.disparity))
        if self._frames.legacy:
            disparity = np.degrees(disparity_from_range(depth, grid.elevations, rig.baseline, legacy=True))
        return Labels(depth, disparity), frame
