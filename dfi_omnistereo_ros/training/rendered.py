"""Training samples that are rendered as training runs."""

from pathlib import Path

import torch
from safetensors.torch import save_file

from ..files import atomic
from ..simulation.dataset import draft_scene
from ..simulation.scenes.stations import VIEWS
from .recipe import Data
from .samples import Batch, epoch_order
from .stored import read_scene


class RenderedSamples:
    group = VIEWS

    def __init__(self, data: Data, seed: int):
        assert data.crop is not None  # the recipe has checked that
        self._crop = data.crop
        self._seed = seed
        self._cache = Path(data.cache).expanduser() if data.cache else None
        self._scenes = max(1, round(data.scenes * data.fraction))
        self.count = self.group * self._scenes

    def _render(self, scene: int) -> Batch:
        return Batch(*map(torch.from_numpy, draft_scene(scene, self._seed, self._crop).values()))

    def __getitem__(self, index: int) -> Batch:
        scene = index if index < self._scenes else epoch_order(self._scenes, self._seed, index)
        if self._cache is None:
            return self._render(scene)
        path = self._cache / f"draft_{'x'.join(map(str, self._crop))}_{self._seed}_{scene}.safetensors"
        if not path.exists():
            with atomic(path) as scratch:
                save_file(
                    dict(zip(("top", "bottom", "disparity", "elevation"), self._render(scene), strict=True)), scratch
                )
        return read_scene(path)
