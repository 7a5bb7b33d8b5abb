"""What our own convolutions share: weights in blocks, 16-bit weights for 8-bit maps, and the output's last steps."""

import math
from abc import ABC, abstractmethod
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..onednn import Geometry
from .maps import cells, new_map
from .products import BLOCK, Finish

_SUM_LIMIT = 0.99 * 2**31  # which leaves room for the weights' rounding
_WEIGHT_LIMIT = 32000


class BlockedConvolution(ABC):
    """As `FloatConvolution`. With a `zero`, it takes uint8 maps less that, and its weights have 16 bits.

    On those, `capped` gives uint8 in which 255 stands for `cap`, and `added` is alike.
    """

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor | None,
        geometry: Geometry,
        zero: int | None,
        matrices: Tensor,
        largest_input: int,
    ):
        """`matrices`, N × outputs × inputs, are what the kernel multiplies by."""
        self._geometry = geometry
        self._outputs, self._inputs, *self._filter_size = weight.shape
        spare = -self._outputs % BLOCK  # outputs that only fill up a block
        matrices = F.pad(matrices, (0, 0, 0, spare))
        scales = torch.ones(matrices.shape[:2])
        if zero is not None:
            sizes = matrices.abs()
            scales = torch.maximum(sizes.sum(2) * largest_input / _SUM_LIMIT, sizes.amax(2) / _WEIGHT_LIMIT) + 1e-30
            matrices = (matrices / scales[..., None]).round().to(torch.int16)
        together = 1 if zero is None else 2  # input channels, as `weighted` takes them
        blocks = matrices.unflatten(2, (-1, together)).unflatten(1, (-1, BLOCK)).transpose(2, 3)
        self._filters = (blocks.contiguous().flatten(2).numpy(), scales.contiguous().numpy())
        self._zero = zero or 0
        self._bias = F.pad((0 if bias is None else bias) - self._zero * weight.sum((1, 2, 3)), (0, spare)).numpy()

    def __call__(self, x: Tensor, activation: Literal["none", "relu"] = "none") -> Tensor:
        return self._run(x, torch.float32, {"none": -math.inf, "relu": 0.0}[activation], math.inf)

    def onto(self, added: Tensor, x: Tensor) -> Tensor:
        return self.capped(x, math.inf, added)

    def capped(self, x: Tensor, cap: float, added: Tensor | None = None) -> Tensor:
        return self._run(x, x.dtype, 0.0, cap, added)

    def _run(self, x: Tensor, dtype: torch.dtype, low: float, high: float, added: Tensor | None = None) -> Tensor:
        size = self._geometry.output_size(x.shape[2:], self._filter_size)
        result = new_map(len(x), len(self._bias), size, dtype) if added is None else added
        assert x.shape[1] == self._inputs  # the kernels check no bounds
        assert result.shape == (len(x), len(self._bias), *size)
        result = result.contiguous(memory_format=torch.channels_last)
        gain = 255 / high if dtype == torch.uint8 else 1.0
        finish = (np.float32(gain), added is not None, np.float32(low), np.float32(high * gain))
        for image, out in zip(cells(x), cells(result), strict=True):
            self._convolve(image, self._bias * gain, finish, out)
        return result if len(self._bias) == self._outputs else result[:, : self._outputs]

    @abstractmethod
    def _convolve(self, image: np.ndarray, bias: np.ndarray, finish: Finish, out: np.ndarray) -> None:
        """On one h × w × C map."""
