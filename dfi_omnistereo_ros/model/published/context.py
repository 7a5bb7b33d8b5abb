"""The context encoder."""

from typing import Any

import torch
from torch import Tensor, nn

from ..layers import Block, conv

_STRIP = 256  # columns
_HALO = 14  # columns: all that the first two stages see


class ContextBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1):
        super().__init__()
        self.first = Block(conv(inputs, outputs, 3, stride))
        self.second = Block(conv(outputs, outputs))
        self.skip = Block(conv(inputs, outputs, 1, stride), slope=None) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.skip(x) + self.second(self.first(x))).relu_()


class ContextEncoder(nn.Module):
    """The GRUs' first states and gate biases, from the bottom image."""

    def __init__(self) -> None:
        super().__init__()
        widths = (64, 64, 96, 128, 128, 128)
        self.stem = Block(conv(3, 64, 7))
        self.stages = nn.ModuleList(
            nn.Sequential(ContextBlock(a, b, 2 if i else 1), ContextBlock(b, b))
            for i, (a, b) in enumerate(zip(widths, widths[1:], strict=False))
        )
        self.heads: Any = nn.ModuleList(
            nn.ModuleList(
                nn.Sequential(ContextBlock(128, 128), conv(128, 128)) if i < 2 else conv(128, 128) for _ in "hc"
            )
            for i in range(3)
        )
        self.gates = nn.ModuleList(conv(128, 3 * 128) for _ in range(3))

    def _to_half_size(self, image: Tensor) -> Tensor:
        """On a CPU in strips: at full size each map is 130 MB, and moving it costs as much as computing it."""
        whole = image.is_cuda or self.training or torch.compiler.is_compiling()
        step = image.shape[3] if whole else _STRIP
        strips = []
        for start in range(0, image.shape[3], step):
            before = min(start, _HALO)
            strip = image[..., start - before : start + step + _HALO].contiguous(memory_format=torch.channels_last)
            strips.append(self.stages[1](self.stages[0](self.stem(strip)))[..., before // 2 : (before + step) // 2])
        return torch.cat(strips, dim=3)

    def forward(self, image: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        x = self._to_half_size((image / 127.5 - 1).to(self.stem.conv.weight.dtype))
        hidden = []
        context = []
        for stage, (state, bias), gates in zip(self.stages[2:], self.heads, self.gates, strict=True):
            x = stage(x)
            hidden.append(state(x).tanh())
            context.append(gates(bias(x).relu()))
        return hidden, context
