"""An endless stream of training batches, which can start at any step."""

import itertools
import os
import threading
from collections.abc import Generator, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from queue import Queue
from typing import Protocol

import cv2
import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader

from ..errors import InputError
from ..files import atomic
from .recipe import Data

Batch = tuple[Tensor, Tensor, Tensor]  # top and bottom (N × H × W × 3 uint8), label (N × H × W pixels)
Batches = Generator[Batch, None, None]
_SCENES_PER_ATLAS = 500
_PARTS = ("top", "bottom", "label")


class Samples(Protocol):
    """Item `i` of an endless sequence holds `group` samples; `count` different samples make an epoch."""

    group: int
    count: int

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...


class RenderedSamples:
    def __init__(self, data: Data, seed: int):
        from ..simulation.crops import VIEWS_PER_SCENE, render_scene

        self._render, self._crop, self._seed = render_scene, data.crop or (), seed
        self._cache = Path(data.cache).expanduser() if data.cache else None
        self._scenes = max(1, round(data.scenes * data.fraction))
        self.group, self.count = VIEWS_PER_SCENE, VIEWS_PER_SCENE * self._scenes

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        epoch, scene = divmod(index, self._scenes)
        if epoch and self._cache:  # rendering goes in order, as neighbours share an atlas; reading need not
            scene = int(np.random.default_rng(epoch).permutation(self._scenes)[scene])
        atlas = (self._seed % 2**20 << 20) + scene // _SCENES_PER_ATLAS
        if self._cache is None:
            return self._render(scene, atlas, self._crop)
        path = self._cache / f"{'x'.join(map(str, self._crop))}_{self._seed}_{scene}.safetensors"
        if not path.exists():
            with atomic(path) as scratch:
                save_file(dict(zip(_PARTS, self._render(scene, atlas, self._crop), strict=True)), scratch)
        return itemgetter(*_PARTS)(load_file(path))


class _Guarded(torch.utils.data.Dataset):
    """Hands an input error over as a value: DataLoader would bury its message in a traceback."""

    def __init__(self, samples: Samples):
        self._samples = samples

    def __getitem__(self, index: int) -> object:
        try:
            return self._samples[index]
        except InputError as error:
            return error


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)
    os.nice(5)  # the process that feeds the GPU comes first


def load_groups(samples: Samples, first: int, stride: int, workers: int) -> Iterator[Batch]:
    indices = itertools.count(first, stride)
    for group in DataLoader(
        _Guarded(samples), None, sampler=indices, num_workers=workers, worker_init_fn=_start_worker
    ):
        if isinstance(group, InputError):
            raise group
        yield group


def fresh_batches(groups: Iterator[Batch], size: int, device: torch.device) -> Batches:
    singles = (sample for group in groups for sample in zip(*group, strict=True))
    while True:
        top, bottom, label = (
            torch.stack(part).to(device) for part in zip(*itertools.islice(singles, size), strict=True)
        )
        yield top, bottom, label


def _drawn(pool: Sequence[Tensor], filled: int, size: int) -> Batch:
    chosen = torch.randint(filled, (size,), device=pool[0].device)
    return pool[0][chosen], pool[1][chosen], pool[2][chosen]


def cached_batches(groups: Iterator[Batch], size: int, device: torch.device, count: int) -> Batches:
    """For data that fits the pool whole: it is loaded once."""
    pool = next(fresh_batches(groups, count, device))
    del groups  # ends the workers
    while True:
        yield _drawn(pool, count, size)


def pooled_batches(groups: Iterator[Batch], size: int, device: torch.device, capacity: int) -> Batches:
    """A GPU learns far faster than processors render, so batches are drawn from the most recent `capacity` samples."""
    first = next(groups)  # starts the workers from this thread
    arrivals: Queue[Batch | Exception] = Queue(max(1, capacity // len(first[0])))
    arrivals.put(first)
    done = threading.Event()

    def collect() -> None:
        try:
            while not done.is_set():
                top, bottom, label = next(groups)
                arrivals.put((top.clone(), bottom.clone(), label.clone()))  # frees the workers' shared memory
        except Exception as error:
            arrivals.put(error)

    collector = threading.Thread(target=collect, daemon=True)
    collector.start()
    pool = [torch.empty((capacity, *part.shape[1:]), dtype=part.dtype, device=device) for part in first]
    received = 0
    try:
        while True:
            while received < size or not arrivals.empty():
                if isinstance(group := arrivals.get(), Exception):
                    raise group
                slots = torch.arange(received, received + len(group[0]), device=device) % capacity
                for store, part in zip(pool, group, strict=True):
                    store[slots] = part.to(device)
                received += len(slots)
            yield _drawn(pool, min(received, capacity), size)
    finally:
        done.set()
        while not arrivals.empty():
            arrivals.get()
        collector.join()
