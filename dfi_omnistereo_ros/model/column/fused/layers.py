"""A layer's convolution, sum and activation in one pass."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...fused.convolution import Coding, convolution
from ...onednn import Geometry
from ..layers import CAP

ACTIVATIONS = Coding.spanning(torch.zeros(1), torch.full((1,), CAP))


class FusedLayer(nn.Module):
    """Stands in for a `Layer`. It overwrites `added`, where that is another layer's output."""

    def __init__(self, layer: nn.Module, coding: Coding):
        super().__init__()
        assert isinstance(layer, nn.Conv2d)
        spare = max(0, len(coding.gain) - layer.in_channels)  # channels that only fill up a vector
        weight = F.pad(layer.weight, (0, 0, 0, 0, 0, spare))
        self._convolution = convolution(weight, layer.bias, Geometry.of(layer), coding)

    def forward(self, x: Tensor, added: Tensor | None = None) -> Tensor:
        if added is None or (added.dtype == x.dtype and added.shape[3] > 1):
            return self._convolution.capped(x, CAP, added)
        summed = self._convolution(x).add_(added)  # signed, or the same for a whole row
        return ACTIVATIONS.encoded(summed) if x.dtype == torch.uint8 else summed.clamp_(0, CAP)
