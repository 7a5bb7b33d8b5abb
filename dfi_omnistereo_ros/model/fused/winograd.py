"""3 × 3 convolutions in float32 with a quarter of the multiplications.

oneDNN multiplies directly. That is slower even in 8 bits, unless the processor has VNNI.
"""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from ..onednn import Geometry
from .lanes import HALF
from .maps import cells, new_map
from .winograd_kernel import FILTER_TRANSFORM, POINTS, TILE, convolved


class WinogradConvolution:
    """As `FloatConvolution`. Only `capped` takes uint8 maps too, and then it does as `Int8Convolution`."""

    @staticmethod
    def suits(weight: Tensor, geometry: Geometry) -> bool:
        outputs, inputs, *size = weight.shape
        keeps_size = geometry.stride == (1, 1) and geometry.padding == geometry.dilation
        return size == [3, 3] and keeps_size and outputs % HALF == inputs % HALF == 0

    def __init__(self, weight: Tensor, bias: Tensor | None, geometry: Geometry, gain: float = 1.0):
        """`gain` is that of the output's coding."""
        points = (
            torch.from_numpy(np.kron(FILTER_TRANSFORM, FILTER_TRANSFORM)) @ weight.double().flatten(2).flatten(0, 1).T
        )
        blocks = (points * gain).float().view(POINTS, -1, HALF, weight.shape[1])
        self._filters = blocks.transpose(2, 3).contiguous().numpy()
        self._bias = np.zeros(len(weight), np.float32) if bias is None else (bias.float() * gain).numpy()
        self._dilation = geometry.dilation
        self._gain = gain

    def __call__(self, x: Tensor, activation: Literal["none", "relu"] = "none") -> Tensor:
        return self._run(x, {"none": -math.inf, "relu": 0.0}[activation], math.inf)

    def onto(self, added: Tensor, x: Tensor) -> Tensor:
        return self._run(x, 0.0, math.inf, added)

    def capped(self, x: Tensor, cap: float, added: Tensor | None = None) -> Tensor:
        return self._run(x, 0.0, cap * self._gain, added)

    def _run(self, x: Tensor, low: float, high: float, added: Tensor | None = None) -> Tensor:
        result = (
            new_map(len(x), len(self._bias), x.shape[2:], x.dtype)
            if added is None
            else added.contiguous(memory_format=torch.channels_last)
        )
        corners = _corners(x.shape[2:], self._dilation)
        finish = (added is not None, low, high)
        for image, out in zip(cells(x), cells(result), strict=True):
            convolved(len(corners), image, corners, self._dilation, self._filters, self._bias, finish, out)
        return result


@lru_cache(64)
def _corners(size: tuple[int, int], dilation: tuple[int, int]) -> np.ndarray:
    """N × 2: each tile's first row and column. Dilated tiles interleave."""
    firsts = (
        np.flatnonzero(np.arange(count) % (TILE * step) < step) for count, step in zip(size, dilation, strict=True)
    )
    return np.stack(np.meshgrid(*firsts, indexing="ij"), axis=-1).reshape(-1, 2)
