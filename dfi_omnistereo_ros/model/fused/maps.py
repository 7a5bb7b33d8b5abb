"""Channels-last maps, as PyTorch and as the kernels see them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def cells(x: Tensor) -> np.ndarray:
    """B × C × h × w, channels last → the same memory as B × h × w × C."""
    x = x.permute(0, 2, 3, 1).contiguous()
    return (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).numpy()


def listed(x: Tensor) -> np.ndarray:
    """B × C × h × w, channels last → the same memory as (B · h · w) × C."""
    return cells(x).reshape(-1, x.shape[1])


def new_map(batch: int, channels: int, size: Sequence[int], dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.empty(batch, *size, channels, dtype=dtype).permute(0, 3, 1, 2)
