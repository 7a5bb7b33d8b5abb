"""Training samples from labelled frames on disk."""

from functools import lru_cache

import cv2
import numpy as np
from tqdm import tqdm

from ..datasets.folders import Helvipad, OwnFolder
from ..depth.feed import Feed
from ..errors import InputError
from ..geometry.rectification import Lookup, Pyramid
from ..geometry.sphere import disparity_from_range
from ..model.config import Conventions
from .recipe import Data


def check_frames(frames: Helvipad | OwnFolder, indices: list[int]) -> None:
    """A bad file must show before training starts, not hours into it."""
    for index in tqdm(indices, "checking files", unit="frame", disable=None, leave=False):
        frames.check(index)
    for index in indices[:: max(1, len(indices) // 50)]:
        frames[index]


@lru_cache(2)
def _order(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)


def random_crop(
    arrays: tuple[np.ndarray, ...], crop: tuple[int, int] | None, rng: np.random.Generator
) -> list[np.ndarray]:
    """The same window of each, as a group of one."""
    size = arrays[0].shape[:2]
    if crop and (crop[0] > size[0] or crop[1] > size[1]):
        raise InputError(f"the crop {crop} is larger than the frames at working size, {size}")
    y, x = (int(rng.integers(whole - part + 1)) for whole, part in zip(size, crop or size, strict=True))
    height, width = crop or size
    return [array[None, y : y + height, x : x + width].copy() for array in arrays]


class FrameSamples:
    """Each epoch visits the chosen frames in a new order. A smaller fraction is a subset of a larger one."""

    group = 1

    def __init__(self, frames: Helvipad | OwnFolder, data: Data, conventions: Conventions, seed: int):
        self.count = max(1, round(len(frames) * data.fraction))
        self._chosen = np.random.default_rng(seed).permutation(len(frames))[: self.count].tolist()
        self._frames, self._crop, self._seed = frames, data.crop, seed
        self._feed = Feed(frames.rig, conventions, lenient=True)
        check_frames(frames, self._chosen)
        self[0]

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        epoch, position = divmod(index, self.count)
        pair = self._frames[self._chosen[_order(self.count, self._seed, epoch)[position]]]
        views = Pyramid(pair.top), Pyramid(pair.bottom)
        rectifier = self._feed(views)
        grid, rig = rectifier.grid, self._frames.rig
        rays = grid.rays() @ rectifier.bottom_frame.T.astype(np.float32)
        where = Lookup.within(*rig.grid(*pair.bottom.shape[:2]).pixel(rays), len(pair.dense.depth))
        depth, degrees = (cv2.remap(x, *where[:2], cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP) for x in pair.dense)
        if rectifier.moves_bottom:  # range survives a rotation; disparity has to be worked out again
            degrees = np.degrees(disparity_from_range(depth, grid.elevations, rig.baseline, self._frames.legacy))
        label = np.where(where.inside, degrees / grid.row_deg, np.nan).astype(np.float32)
        top, bottom, label = random_crop(
            (*rectifier(views), label), self._crop, np.random.default_rng([self._seed, index])
        )
        return top, bottom, label
