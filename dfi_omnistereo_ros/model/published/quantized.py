"""8-bit convolutions for the published network's updates on a CPU, twice as fast as bfloat16.

Only GRU states are quantized. They lie in −1..1 whatever the weights, so nothing is calibrated and nothing clips.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..onednn import Geometry, Int8Convolution
from ..update import ConvGru, UpdateBlock

_STEPS = 127
_ZERO = 128


class StateConv(nn.Module):
    """A 3 × 3 convolution in 8 bits. The input channels `unbounded` are no state, and stay in bfloat16."""

    def __init__(self, layer: nn.Conv2d, unbounded: range = range(0)):
        super().__init__()
        weight = layer.weight
        self._plain = weight[:, unbounded.start : unbounded.stop].contiguous(memory_format=torch.channels_last)
        states = torch.cat([weight[:, : unbounded.start], weight[:, unbounded.stop :]], dim=1).float()
        self._states = Int8Convolution(states / _STEPS, layer.bias, Geometry.of(layer), _ZERO)

    def forward(self, *parts: Tensor) -> Tensor:
        """The input, or its parts in the order of their channels; an unbounded one is the second."""
        plain = parts[1] if self._plain.numel() else None
        steps = [(x * _STEPS).round_().to(torch.int8) for x in parts if x is not plain]
        x = (torch.cat(steps, dim=1) if len(steps) > 1 else steps[0]).view(torch.uint8).bitwise_xor_(_ZERO)
        result = self._states(x, torch.bfloat16)
        return result if plain is None else result.add_(F.conv2d(plain, self._plain, padding=1))


def quantize(update: UpdateBlock) -> None:
    for level, gru in enumerate(update.grus):
        assert isinstance(gru, ConvGru)
        width = gru.candidate.out_channels
        motion = range(width, 2 * width) if level == 0 else range(0)
        gru.gates = StateConv(gru.gates, motion)
        gru.candidate = StateConv(gru.candidate, motion)
    assert isinstance(update.head, nn.Sequential)
    assert isinstance(update.head[0], nn.Conv2d)
    update.head[0] = StateConv(update.head[0])
