"""The one kind of layer that the network is made of. Its output lies in 0..CAP, so 8 bits hold it uncalibrated."""

import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import Block, conv

CAP = 8.0


class Layer(Block):
    """Convolution and batch norm, plus what is `added`, through a ReLU that is capped."""

    def forward(self, x: Tensor, added: Tensor | None = None) -> Tensor:
        x = self.norm(self.conv(x))
        return F.hardtanh_(x if added is None else x.add_(added), 0.0, CAP)


def layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> Layer:
    return Layer(conv(inputs, outputs, kernel, stride, bias=False))


class Residual(nn.Module):
    """`dilations` are those of its two layers, each for rows and columns."""

    def __init__(self, width: int, dilations: tuple[tuple[int, int], tuple[int, int]] = ((1, 1), (1, 1))):
        super().__init__()
        self.first, self.second = (
            Layer(nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation, bias=False)) for dilation in dilations
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), added=x)
