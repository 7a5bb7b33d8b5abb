"""Depth at every pixel of every frame, as scoring against labels needs: no filter, and no frame refused."""

from contextlib import suppress
from functools import lru_cache

import numpy as np
import torch

from ..calibration.aligner import Aligner
from ..datasets.labelled import LabelledPair, LabelledSet, Labels
from ..depth.frame import Frame
from ..depth.pipeline import Pipeline, RectifierCache
from ..errors import RigError
from ..geometry.rectification import Pyramid, Rectifier, Views, regridded
from ..geometry.rig import Rig
from ..geometry.sphere import disparity_from_range
from ..model.config import Conventions
from ..model.network import StereoNetwork


class LenientRectifier:
    """Aligns an uncalibrated rig where the weights want that. A frame that fails keeps the last alignment."""

    def __init__(self, rig: Rig, conventions: Conventions):
        self._aligner, self._rectifier = Aligner(rig), RectifierCache(rig, conventions)
        self._aligns = conventions.align and rig.rotation_deg is None

    def __call__(self, top: np.ndarray, bottom: np.ndarray) -> tuple[Rectifier, Views]:
        views = Pyramid(top), Pyramid(bottom)
        if self._aligns:
            with suppress(RigError):
                self._aligner.update(views)
        return self._rectifier(bottom.shape[:2], self._aligner.alignment), views


class DensePredictor:
    def __init__(self, network: StereoNetwork, frames: LabelledSet, iterations: int | None = None):
        self._frames, self._rectify = frames, LenientRectifier(frames.rig, network.conventions)
        steps = iterations or network.conventions.iterations
        self._pipeline = lru_cache(1)(lambda rectifier: Pipeline(network, frames.rig, rectifier, None, steps, None))

    @torch.no_grad()
    def __call__(self, pair: LabelledPair) -> tuple[Labels, Frame]:
        """A prediction on the labels' pixels, in the labels' convention."""
        rig, (rectifier, views) = self._frames.rig, self._rectify(pair.top, pair.bottom)
        frame = self._pipeline(rectifier)(views)
        grid = rig.grid(*pair.bottom.shape[:2])
        depth, disparity = (regridded(values, frame.grid, grid) for values in (frame.depth, frame.disparity))
        if self._frames.legacy:
            disparity = np.degrees(disparity_from_range(depth, grid.elevations, rig.baseline, legacy=True))
        return Labels(depth, disparity), frame
