"""Stand-ins for the plain layers, each with its sum and ReLU in the convolution's pass."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from ...fused.convolution import FLOATS, convolution
from ...layers import Block, Residual
from ...onednn import Geometry


def fused_convolution(layer: Any, dtype: torch.dtype) -> Any:
    return convolution(layer.weight, layer.bias, Geometry.of(layer), FLOATS._replace(dtype=dtype))


class FusedBlock(nn.Module):
    def __init__(self, block: Block, dtype: torch.dtype):
        super().__init__()
        self.convolution = fused_convolution(block.conv, dtype)
        self._linear = block.slope is None

    def forward(self, x: Tensor) -> Tensor:
        return self.convolution(x, "none" if self._linear else "relu")


class FusedResidual(nn.Module):
    """It overwrites its input."""

    def __init__(self, residual: Residual, dtype: torch.dtype):
        super().__init__()
        self._first = fused_convolution(residual.first.conv, dtype)
        self._second = fused_convolution(residual.second.conv, dtype)

    def forward(self, x: Tensor) -> Tensor:
        return self._second.onto(x, self._first(x, "relu"))


def fused(module: nn.Module, dtype: torch.dtype) -> Any:
    """A copy of a frozen module, with its blocks fused."""
    if isinstance(module, Residual):
        return FusedResidual(module, dtype)
    if isinstance(module, Block):
        return FusedBlock(module, dtype)
    module = deepcopy(module)
    for name, child in module.named_children():
        setattr(module, name, fused(child, dtype))
    return module
