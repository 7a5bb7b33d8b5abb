"""Training samples from a folder that the `render` command filled."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file

from ..errors import InputError
from .recipe import Data
from .samples import Batch, epoch_order, joined, random_crop

_HELD_OUT_EVERY = 50  # scenes


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, OSError, KeyError) as error:
        raise InputError(f"{path} is not a scene that the render command wrote: {error}") from error


def read_scene(path: Path) -> Batch:
    with _reading(path):
        parts = load_file(path)
        return Batch(parts["top"], parts["bottom"], parts["disparity"], parts["elevation"])


def _count_views(path: Path) -> int:
    with _reading(path), safe_open(path, "pt") as file:
        return file.get_slice("elevation").get_shape()[0]


class StoredSamples:
    """Every fiftieth scene is held out for validation."""

    def __init__(self, data: Data, seed: int):
        paths = sorted(Path(str(data.path)).expanduser().glob("*.safetensors"))
        if len(paths) < 2:
            raise InputError(f"{data.path} holds fewer than two scenes: fill it with the render command")
        self._held_out = paths[::_HELD_OUT_EVERY]
        paths = [path for index, path in enumerate(paths) if index % _HELD_OUT_EVERY]
        self._paths = paths[: max(1, round(len(paths) * data.fraction))]
        self._crop = data.crop
        self._seed = seed
        self.count = sum(map(_count_views, self._paths))
        self.group = round(self.count / len(self._paths))
        self[0]

    def __getitem__(self, index: int) -> Batch:
        scene = read_scene(self._paths[epoch_order(len(self._paths), self._seed, index)])
        return random_crop(scene, self._crop, self._seed, index)

    def held_out(self, limit: int) -> Batch:
        scenes = [read_scene(path) for path in self._held_out[: -(-limit // self.group)]]
        return joined(scenes).map(lambda part: part[:limit])
