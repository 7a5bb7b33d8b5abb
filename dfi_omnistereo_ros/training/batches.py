"""An endless stream of training batches, which can start at any step."""

import itertools
import os
import threading
from collections.abc import Generator, Iterator
from queue import Queue

import cv2
import torch
from torch.utils.data import DataLoader

from ..errors import InputError
from .samples import Batch, Samples, joined

Batches = Generator[Batch, None, None]
_GROUPS_AHEAD = 8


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
    loader = DataLoader(_Guarded(samples), None, sampler=indices, num_workers=workers, worker_init_fn=_start_worker)
    for group in loader:
        if isinstance(group, InputError):
            raise group
        yield group


def fresh_batches(groups: Iterator[Batch], size: int, device: torch.device) -> Batches:
    """Every sample once, in order."""
    singles = (Batch(*parts) for group in groups for parts in zip(*(part.split(1) for part in group), strict=True))
    while True:
        yield joined(list(itertools.islice(singles, size))).map(lambda part: part.to(device))


class _Pool:
    """The most recent samples, on the training device."""

    def __init__(self, like: Batch, capacity: int, device: torch.device):
        self._store = like.map(lambda part: torch.empty((capacity, *part.shape[1:]), dtype=part.dtype, device=device))
        self._capacity = capacity
        self._device = device
        self.received = 0

    def add(self, group: Batch) -> None:
        slots = torch.arange(self.received, self.received + len(group.top), device=self._device) % self._capacity
        for store, part in zip(self._store, group, strict=True):
            store[slots] = part.to(self._device, non_blocking=True)
        self.received += len(slots)

    def draw(self, size: int) -> Batch:
        chosen = torch.randint(min(self.received, self._capacity), (size,), device=self._device)
        return self._store.map(lambda part: part[chosen])


def pooled_batches(groups: Iterator[Batch], size: int, device: torch.device, capacity: int, count: int) -> Batches:
    """A GPU learns faster than samples arrive, so batches are drawn from the most recent `capacity` of them.

    If all `count` samples fit, each is loaded once.
    """
    first = next(groups)  # starts the workers from this thread
    pool = _Pool(first, min(capacity, count), device)
    pool.add(first)
    arrivals: Queue[Batch | Exception] = Queue(_GROUPS_AHEAD)
    done = threading.Event()

    def collect(collected: int) -> None:
        # Copying frees the workers' shared memory, and from pinned memory a GPU loads without waiting.
        copy = torch.Tensor.pin_memory if device.type == "cuda" else torch.Tensor.clone
        try:
            while not done.is_set() and (collected < count or count > capacity):
                arrivals.put(group := next(groups).map(copy))
                collected += len(group.top)
        except Exception as error:
            arrivals.put(error)

    collector = threading.Thread(target=collect, args=[pool.received], daemon=True)
    collector.start()
    try:
        while True:
            starting = pool.received < min(size, count)
            if starting or not arrivals.empty():
                if isinstance(arrival := arrivals.get(), Exception):
                    raise arrival
                pool.add(arrival)
            if not starting:
                yield pool.draw(size)
    finally:
        done.set()
        while not arrivals.empty():
            arrivals.get()
        collector.join()
