"""Training samples from labelled frames on disk."""

import cv2
import numpy as np
from tqdm import tqdm

from ..datasets.folders import Helvipad, OwnFolder
from ..depth.feed import Feed
from ..geometry.rectification import Lookup, Pyramid, turned_upright
from ..model.config import Conventions
from .recipe import Data
from .samples import Batch, epoch_order, random_crop, single


def check_frames(frames: Helvipad | OwnFolder, indices: list[int]) -> None:
    """A bad file must show before training starts, not hours into it."""
    for index in tqdm(indices, "checking files", unit="frame", disable=None, leave=False):
        frames.check(index)
    for index in indices[:: max(1, len(indices) // 50)]:
        frames[index]


class FrameSamples:
    """Each epoch visits the chosen frames in a new order. A smaller fraction is a subset of a larger one."""

    group = 1

    def __init__(self, frames: Helvipad | OwnFolder, data: Data, conventions: Conventions, seed: int):
        self.count = max(1, round(len(frames) * data.fraction))
        self._chosen = np.random.default_rng(seed).permutation(len(frames))[: self.count].tolist()
        self._frames = frames
        self._crop = data.crop
        self._seed = seed
        self._feed = Feed(frames.rig, conventions, lenient=True)
        check_frames(frames, self._chosen)
        self[0]

    def __getitem__(self, index: int) -> Batch:
        pair = self._frames[self._chosen[epoch_order(self.count, self._seed, index)]]
        views = Pyramid(pair.top), Pyramid(pair.bottom)
        rectifier = self._feed(views)
        grid = rectifier.grid
        rig = self._frames.rig
        rays = turned_upright(rectifier.rays(np.indices((grid.width, grid.height)).T), rig.bottom)
        where = Lookup.within(*rig.grid(*pair.bottom.shape[:2]).pixel(rays), len(pair.dense.depth))
        depth, degrees = (cv2.remap(x, *where[:2], cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP) for x in pair.dense)
        if rectifier.moves_bottom:  # range survives a resampling; disparity has to be worked out again
            degrees = np.degrees(rectifier.disparity(depth, self._frames.legacy))
        label = np.where(where.inside, degrees / grid.row_deg, np.nan).astype(np.float32)
        top, bottom = rectifier(views)
        return random_crop(single(top, bottom, label, grid.elevations), self._crop, self._seed, index)
