"""Whole rendered panoramas with true depth, from scenes that training never draws."""

import numpy as np

from ..datasets.labelled import LabelledPair, Labels
from ..geometry.rig import Rig
from ..geometry.sphere import Grid
from .building import HELD_OUT, held_out_library
from .film import Film, exposure
from .scenes import indoors, outdoors
from .scenes.builder import Builder
from .scenes.materials import Palette
from .tracer.renderer import Renderer

MAX_LABEL_RANGE = 20.0
_LAYOUTS = (
    (indoors.office, "indoor"),
    (outdoors.street, "outdoor"),
    (indoors.warehouse, "indoor"),
    (outdoors.yard, "outdoor"),
)


class RenderedSet:
    legacy = False
    rig = Rig(0.2, (-60.0, 60.0), rotation_deg=(0.0, 0.0, 0.0))

    def __init__(self, count: int, width: int = 1920, seed: int = 0):
        self._count = count
        self._seed = HELD_OUT + seed
        self._grid = Grid(width // 3, width, (-60.0, 60.0))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> LabelledPair:
        rng = np.random.default_rng([self._seed, range(self._count)[index]])
        stock, catalogue = held_out_library()
        layout, scene_type = _LAYOUTS[index % len(_LAYOUTS)]
        builder = Builder(Palette(rng, catalogue))
        layout(builder)
        renderer = Renderer(stock).load(builder.scene())
        position = np.array(builder.stations[-1].position)
        rays = self._grid.rays()
        top, _ = renderer.draft(position + (0, 0, self.rig.baseline), np.eye(3), rays)
        bottom, distance = renderer.draft(position, np.eye(3), rays)
        depth = np.where(distance < MAX_LABEL_RANGE, distance, np.float32(np.nan))
        labels = Labels.from_depth(depth, self._grid, self.rig)
        film = Film(exposure(bottom), blur=0.5, noise=1.5)
        images = (film.develop(top, rng), film.develop(bottom, rng))
        return LabelledPair(*images, labels, labels, scene_type, f"{index:04d}")
