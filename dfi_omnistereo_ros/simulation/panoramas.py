"""Whole rendered panoramas with true depth, from scenes that training never draws."""

from functools import cached_property

import numpy as np

from ..datasets.labelled import LabelledPair, Labels
from ..geometry.rig import Rig
from ..geometry.sphere import Grid
from . import layouts
from .camera import develop, photograph
from .scene import Builder
from .textures import Atlas

HELD_OUT = 2**40  # seeds of training scenes and their textures stay below this
MAX_LABEL_RANGE = 20.0


class RenderedSet:
    legacy = False
    rig = Rig(0.2, (-60.0, 60.0), rotation_deg=(0.0, 0.0, 0.0))

    def __init__(self, count: int, width: int = 1920, seed: int = 0):
        self._count, self._seed = count, HELD_OUT + seed
        self._grid = Grid(width // 3, width, (-60.0, 60.0))

    @cached_property
    def _atlas(self) -> Atlas:
        return Atlas(self._seed)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> LabelledPair:
        rng = np.random.default_rng([self._seed, range(self._count)[index]])
        layout, scene_type = ((layouts.room, "indoor"), (layouts.street, "outdoor"))[index % 2]
        scene, rays = layout(Builder(rng, self._atlas)), self._grid.rays()
        (top, _), (bottom, distance) = (photograph(scene, (0, 0, 1.1 + z), rays) for z in (self.rig.baseline, 0))
        gain = 0.45 / float(bottom.mean())
        depth = np.where(distance < MAX_LABEL_RANGE, distance, np.float32(np.nan))
        labels = Labels.from_depth(depth, self._grid, self.rig)
        top, bottom = (develop(view * gain, rng, blur=0.5, noise=1.5) for view in (top, bottom))
        return LabelledPair(top, bottom, labels, labels, scene_type, f"{index:04d}")
