"""Channels-last maps, as PyTorch and as the kernels see them."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

CACHE_LINE = 64  # bytes
STRIP_ROWS = 16  # of cells, where a whole map would not stay in the cache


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
