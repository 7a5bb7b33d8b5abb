"""The weights of the published network's convex upsampling."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import CELL
from ..layers import Block, conv
from .layers import SLOPE


def _up(inputs: int, outputs: int, bias: bool = False) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=bias)


class UpsamplingMask(nn.Module):
    """Gives the blend's logits from features at 1/4 and the stem at 1/2."""

    def __init__(self, entry: nn.Module, width: int, norm: Literal["batch", "instance"]):
        super().__init__()
        self.entry = entry
        self.up = Block(_up(width, 32), norm, SLOPE)
        self.join = Block(conv(64, 64, bias=False), norm, SLOPE)
        self.blend = _up(64, 9, bias=True)

    def forward(self, state: Tensor, guide: Tensor) -> Tensor:
        x = self.join(torch.cat([self.up(self.entry(state)), guide], dim=1))
        return F.pixel_unshuffle(self.blend(x), CELL)
