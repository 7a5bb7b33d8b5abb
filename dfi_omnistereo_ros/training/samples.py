"""What a source of training data gives."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError

SKY = 0.0  # the label of what is infinitely far
REFUSED = torch.inf  # the label of a pixel that must get no confidence, whatever its disparity


class Batch(NamedTuple):
    top: Tensor  # N × H × W × 3 uint8
    bottom: Tensor
    label: Tensor  # N × H × W pixels; NaN where there is none
    elevation: Tensor  # N × H radians; NaN where the views are not upright panoramas

    def map(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch(*(change(part) for part in self))


class Samples(Protocol):
    """Item `i` of an endless sequence holds about `group` samples; `count` different samples make an epoch."""

    group: int
    count: int

    def __getitem__(self, index: int) -> Batch: ...


def joined(batches: list[Batch]) -> Batch:
    return Batch(*(torch.cat(parts) for parts in zip(*batches, strict=True)))


def single(top: np.ndarray, bottom: np.ndarray, label: np.ndarray, elevation: np.ndarray) -> Batch:
    """One pair as a batch of one."""
    arrays = (top, bottom, label.astype(np.float32), elevation.astype(np.float32).ravel())
    return Batch(*(torch.from_numpy(array.copy())[None] for array in arrays))


def epoch_order(count: int, seed: int, index: int) -> int:
    """Which of `count` things comes at `index`, if each epoch visits all of them in a new order."""
    epoch, position = divmod(index, count)
    return int(np.random.default_rng([seed, epoch]).permutation(count)[position])


def random_crop(batch: Batch, crop: tuple[int, int] | None, seed: int, index: int) -> Batch:
    """The same window of every part."""
    size = tuple(batch.label.shape[1:])
    if crop is None:
        return batch
    if crop[0] > size[0] or crop[1] > size[1]:
        raise InputError(f"the crop {crop} is larger than the frames at working size, {size}")
    rng = np.random.default_rng([seed, index])
    starts = (int(rng.integers(whole - part + 1)) for whole, part in zip(size, crop, strict=True))
    rows, columns = (slice(start, start + part) for start, part in zip(starts, crop, strict=True))
    top, bottom, label = (part[:, rows, columns] for part in (batch.top, batch.bottom, batch.label))
    return Batch(top, bottom, label, batch.elevation[:, rows]).map(Tensor.contiguous)
