"""3 × 3 convolutions with a quarter of the multiplications.

oneDNN multiplies directly, which is slower unless the processor has instructions for bfloat16 or VNNI.
"""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from ..onednn import Geometry
from .maps import cells, new_map
from .products import BLOCK
from .winograd_kernel import FILTER_TRANSFORM, POINTS, TILE, convolved

_LARGEST_POINT = 68 * 255  # the input transform's positive factors, or its negative ones, add up to at most 68
_SUM_LIMIT = 0.99 * 2**31  # which leaves room for the weights' rounding
_WEIGHT_LIMIT = 32000


class WinogradConvolution:
    """As `FloatConvolution`. On uint8 maps it has only `capped`, which does as that of `Int8Convolution`."""

    @staticmethod
    def suits(weight: Tensor, geometry: Geometry) -> bool:
        outputs, inputs, *size = weight.shape
        keeps_size = geometry.stride == (1, 1) and geometry.padding == geometry.dilation
        return size == [3, 3] and keeps_size and outputs % BLOCK == inputs % BLOCK == 0

    def __init__(self, weight: Tensor, bias: Tensor | None, geometry: Geometry, gain: float | None = None):
        """With a `gain`, maps are uint8, and the output holds its values times that."""
        transform = torch.from_numpy(np.kron(FILTER_TRANSFORM, FILTER_TRANSFORM)).float()
        points = torch.einsum("pt,kct->pkc", transform, weight.flatten(2))
        filters, scales = _in_16_bits(points * gain) if gain else (points, torch.ones(points.shape[:2]))
        together = 2 if gain else 1  # input channels, as `weighted` takes them
        blocks = filters.unflatten(2, (-1, together)).unflatten(1, (-1, BLOCK))
        self._filters = (
            blocks.transpose(2, 3).contiguous().view(POINTS, -1, weight.shape[1], BLOCK).numpy(),
            scales.contiguous().numpy(),
        )
        gain = gain or 1.0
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
            convolved(len(corners), image, corners, self._dilation, *self._filters, self._bias, finish, out)
        return result


def _in_16_bits(points: Tensor) -> tuple[Tensor, Tensor]:
    """POINTS × K × C → the finest integers whose sums cannot overflow, and POINTS × K scales."""
    largest_sum = points.abs().sum(2) * _LARGEST_POINT
    scales = torch.maximum(largest_sum / _SUM_LIMIT, points.abs().amax(2) / _WEIGHT_LIMIT).clamp(min=1e-30)
    return (points / scales[..., None]).round().to(torch.int16), scales


@lru_cache(64)
def _corners(size: tuple[int, int], dilation: tuple[int, int]) -> np.ndarray:
    """N × 2: each tile's first row and column. Dilated tiles interleave."""
    firsts = (
        np.flatnonzero(np.arange(count) % (TILE * step) < step) for count, step in zip(size, dilation, strict=True)
    )
    return np.stack(np.meshgrid(*firsts, indexing="ij"), axis=-1).reshape(-1, 2)
