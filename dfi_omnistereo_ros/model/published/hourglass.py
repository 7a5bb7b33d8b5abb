"""The 3D aggregation that turns the correlation volume into the geometry encoding volume."""

import torch
from torch import Tensor, nn

from ..layers import Block, conv
from .layers import PYRAMID, SLOPE

GROUPS = 8


def _block3d(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> Block:
    return Block(nn.Conv3d(inputs, outputs, kernel, stride, kernel // 2, bias=False), slope=SLOPE)


def _up3d(inputs: int, outputs: int) -> nn.ConvTranspose3d:
    return nn.ConvTranspose3d(inputs, outputs, 4, 2, 1, bias=False)


class Gate(nn.Sequential):
    """Image features → weights for a volume's channels, alike for every disparity."""

    def __init__(self, features: int, channels: int):
        half = features // 2
        super().__init__(Block(conv(features, half, 1, bias=False), slope=SLOPE), conv(half, channels, 1))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).sigmoid()[:, :, None]


class Hourglass(nn.Module):
    """3D aggregation of a B × GROUPS × LEVELS × h × w volume."""

    def __init__(self) -> None:
        super().__init__()
        widths = (GROUPS, 16, 32, 48)
        self.stem = _block3d(GROUPS, GROUPS)
        self.gates = nn.ModuleList(Gate(*pair) for pair in zip(PYRAMID, widths, strict=True))
        self.down = nn.ModuleList(
            nn.Sequential(_block3d(a, b, stride=2), _block3d(b, b)) for a, b in zip(widths, widths[1:], strict=False)
        )
        self.up = nn.ModuleList(Block(_up3d(widths[i + 1], widths[i]), slope=SLOPE) for i in (1, 2))
        self.join = nn.ModuleList(
            nn.Sequential(_block3d(2 * c, c, 1), _block3d(c, c), _block3d(c, c)) for c in widths[1:3]
        )
        self.up_gates = nn.ModuleList(Gate(PYRAMID[i], widths[i]) for i in (1, 2))
        self.out = _up3d(widths[1], GROUPS)

    def forward(self, volume: Tensor, pyramid: list[Tensor]) -> Tensor:
        skips = []
        for layer, gate, features in zip((self.stem, *self.down), self.gates, pyramid, strict=True):
            volume = layer(volume) * gate(features)
            skips.append(volume)
        for i in (1, 0):
            volume = self.join[i](torch.cat([self.up[i](volume), skips[i + 1]], dim=1))
            volume = volume * self.up_gates[i](pyramid[i + 1])
        return self.out(volume)
