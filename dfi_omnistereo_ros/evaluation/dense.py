"""Depth at every pixel of every frame, as scoring against labels needs: no filter, and no frame refused."""

from functools import lru_cache

import numpy as np

from ..backends.torch_matcher import TorchMatcher
from ..datasets.labelled import LabelledPair, LabelledSet, Labels
from ..depth.feed import Feed
from ..depth.frame import Frame
from ..depth.pipeline import Pipeline
from ..depth.resampling import resampler_for
from ..geometry.rectification import Pyramid, regridded
from ..geometry.sphere import disparity_from_range
from ..model.network import StereoNetwork


class DensePredictor:
    def __init__(self, network: StereoNetwork, frames: LabelledSet, iterations: int | None = None):
        self._frames = frames
        self._iterations = iterations or network.conventions.iterations
        self._feed = Feed(frames.rig, network.conventions, lenient=True)
        matcher = TorchMatcher(network)
        self._pipeline = lru_cache(1)(
            lambda rectifier: Pipeline(resampler_for(rectifier, matcher.device), matcher, frames.rig, None)
        )

    def __call__(self, pair: LabelledPair) -> tuple[Labels, Frame]:
        """A prediction on the labels' pixels, in the labels' convention."""
        rig = self._frames.rig
        views = Pyramid(pair.top), Pyramid(pair.bottom)
        frame = self._pipeline(self._feed(views))(views, self._iterations, filters=None)
        grid = rig.grid(*pair.bottom.shape[:2])
        depth, disparity = (regridded(values, frame.grid, grid) for values in (frame.depth, frame.disparity))
        if self._frames.legacy:
            disparity = np.degrees(disparity_from_range(depth, grid.elevations, rig.baseline, legacy=True))
        return Labels(depth, disparity), frame
