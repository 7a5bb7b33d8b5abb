"""Depth at every pixel of every frame, as scoring against labels needs: no filter, and no frame refused."""

from ..backends.matcher import Matcher
from ..datasets.labelled import LabelledPair, LabelledSet, Labels
from ..depth.feed import Feed
from ..depth.frame import Frame
from ..depth.mask import read_mask
from ..depth.pipeline import Pipeline
from ..depth.resampling import resampler_for
from ..geometry.rectification import Pyramid, regridded


class DensePredictor:
    def __init__(self, matcher: Matcher, frames: LabelledSet, iterations: int | None = None, resolution: float = 1.0):
        self.frames = frames
        self._iterations = iterations or matcher.conventions.iterations
        self._resolution = resolution
        self._feed = Feed(frames.rig, matcher.conventions, lenient=True)
        self._pipeline = Pipeline(resampler_for(matcher.device), matcher, frames.rig, read_mask(frames.rig))

    def __call__(self, pair: LabelledPair) -> tuple[Labels, Frame]:
        """A prediction on the labels' pixels, in the labels' convention."""
        rig = self.frames.rig
        views = Pyramid(pair.top), Pyramid(pair.bottom)
        frame = self._pipeline(self._feed(views, self._resolution), views, self._iterations, filters=None)
        grid = rig.grid(*pair.bottom.shape[:2])
        depth = regridded(frame.depth, frame.grid, grid)
        return Labels.from_depth(depth, grid, rig, self.frames.legacy), frame
