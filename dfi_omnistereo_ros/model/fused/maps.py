"""Channels-last maps, as PyTorch and as the kernels see them."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

CACHE_LINE = 64  # bytes
_STRIP_CELLS = 18_000  # which stay in the cache, where a whole map would not


def cells(x: Tensor) -> np.ndarray:
    """B × C × h × w, channels last → the same memory as B × h × w × C."""
    x = x.permute(0, 2, 3, 1).contiguous()
    return (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).numpy()


def listed(x: Tensor) -> np.ndarray:
    """B × C × h × w, channels last → the same memory as (B · h · w) × C."""
    return cells(x).reshape(-1, x.shape[1])


def new_map(batch: int, channels: int, size: Sequence[int], dtype: torch.dtype = torch.float32) -> Tensor:
    """From NumPy's plain `malloc`. The aligned blocks that PyTorch asks for leave gaps in glibc's heap as they go."""
    count = batch * channels * math.prod(size) * dtype.itemsize
    memory = torch.from_numpy(np.empty(count + CACHE_LINE, np.uint8))
    first = -memory.data_ptr() % CACHE_LINE
    return memory[first : first + count].view(dtype).view(batch, *size, channels).permute(0, 3, 1, 2)


def strips(x: Tensor) -> list[slice]:
    """Rows of a B × C × h × w map to work on in turn."""
    height, width = x.shape[2:]
    rows = max(1, _STRIP_CELLS // width)
    return [slice(first, min(first + rows, height)) for first in range(0, height, rows)]
