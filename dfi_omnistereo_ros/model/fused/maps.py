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
    values = (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).numpy()
    return np.ascontiguousarray(values.transpose(0, 2, 3, 1))


def listed(x: Tensor) -> np.ndarray:
    """B × C × h × w, channels last → the same memory as (B · h · w) × C."""
    return cells(x).reshape(-1, x.shape[1])


def new_map(batch: int, channels: int, size: Sequence[int], dtype: torch.dtype = torch.float32) -> Tensor:
    """From NumPy's plain `malloc`. The aligned blocks that PyTorch asks for leave gaps in glibc's heap as they go."""
    count = batch * channels * math.prod(size) * dtype.itemsize
    memory = np.empty(count + CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % CACHE_LINE
    values = np.ndarray((batch, *size, channels), f"u{dtype.itemsize}", memory, first)
    return torch.from_numpy(values.transpose(0, 3, 1, 2)).view(dtype)


def strips(x: Tensor) -> list[slice]:
    """Rows of a B × C × h × w map to work on in turn."""
    height, width = x.shape[2:]
    rows = max(1, _STRIP_CELLS // width)
    return [slice(first, min(first + rows, height)) for first in range(0, height, rows)]
