"""3 × 3 convolutions with a quarter of the multiplications that oneDNN makes."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ..onednn import Geometry
from .blocked import BlockedConvolution
from .products import Array, Finish, in_whole_blocks
from .winograd_kernel import FILTER_TRANSFORM, TILE, convolved

_LARGEST_POINT = 68 * 255  # the input transform's positive factors, or its negative ones, add up to at most 68


class WinogradConvolution(BlockedConvolution):
    @staticmethod
    def suits(weight: Tensor, geometry: Geometry) -> bool:
        outputs, inputs, *size = weight.shape
        keeps_size = geometry.stride == (1, 1) and geometry.padding == geometry.dilation
        return size == [3, 3] and keeps_size and in_whole_blocks([outputs, inputs])

    def __init__(self, weight: Tensor, bias: Tensor | None, geometry: Geometry, zero: int | None = None):
        transform = torch.from_numpy(np.kron(FILTER_TRANSFORM, FILTER_TRANSFORM)).float()
        points = torch.einsum("pt,kct->pkc", transform, weight.flatten(2))
        super().__init__(weight, bias, geometry, zero, points, _LARGEST_POINT)

    def _convolve(self, image: Array, bias: Array, finish: Finish, out: Array) -> None:
        dilation = self._geometry.dilation
        corners = _corners(image.shape[:2], dilation)
        convolved(len(corners), image, self._zero, corners, dilation, *self._filters, bias, finish, out)


@lru_cache(64)
def _corners(size: tuple[int, int], dilation: tuple[int, int]) -> np.ndarray:
    """N × 2: each tile's first row and column. Dilated tiles interleave."""
    firsts = (
        np.flatnonzero(np.arange(count) % (TILE * step) < step) for count, step in zip(size, dilation, strict=True)
    )
    return np.stack(np.meshgrid(*firsts, indexing="ij"), axis=-1).reshape(-1, 2)
