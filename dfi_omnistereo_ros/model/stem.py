"""The first layer of the convolutional feature encoders, and the normalization that it shares with them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import CELL

MID_GREY = 128
TEXTURE_FLOOR = 3e-4  # the response to noise of one grey level, which must not be blown up into texture
DESCRIPTOR_FLOOR = 1e-6
_GREY_LEVELS = 64  # the unit of the stem's input


class Stem(nn.Module):
    """Pixels to cells. Half the filters are blind to brightness and contrast, in which two cameras never agree."""

    def __init__(self, width: int):
        super().__init__()
        self.texture = nn.Parameter(torch.randn(width, 3, 2 * CELL, 2 * CELL) / 14)
        self.colour = nn.Conv2d(3, width, CELL, CELL)

    def forward(self, images: Tensor) -> Tensor:
        images = images.to(self.texture.dtype, copy=True).sub_(MID_GREY)
        texture_filters, colour_filters = self.filters()
        texture = unit_variance(_strided(images, texture_filters, None, CELL // 2), TEXTURE_FLOOR)
        colour = _strided(images, colour_filters, self.colour.bias, 0)
        return torch.cat([texture, colour.relu_()], dim=1)

    def filters(self) -> tuple[Tensor, Tensor]:
        """For texture and for colour, per grey level."""
        texture = centred(self.texture - self.texture.mean((2, 3), keepdim=True))
        return texture / _GREY_LEVELS, self.colour.weight / _GREY_LEVELS


def _strided(images: Tensor, weight: Tensor, bias: Tensor | None, padding: int) -> Tensor:
    """A convolution with stride CELL. Reading two pixels as one of six channels makes it a third faster."""
    return F.conv2d(grouped(images, 2), grouped(weight, 2), bias, (CELL, CELL // 2), (padding, padding // 2))


def grouped(x: Tensor, count: int) -> Tensor:
    """With so many pixels of a row as the channels of one."""
    return x.permute(0, 2, 3, 1).unflatten(2, (-1, count)).flatten(3).permute(0, 3, 1, 2)


def centred(weight: Tensor) -> Tensor:
    """With such weights, a convolution's output channels have mean 0 in every cell."""
    return weight - weight.mean(0)


def unit_variance(x: Tensor, floor: float = DESCRIPTOR_FLOOR) -> Tensor:
    """Of each cell's channels, whose mean is 0. Twice as fast as a layer norm."""
    deviation = torch.linalg.vector_norm(x.permute(0, 2, 3, 1), dim=-1)[:, None].float() / x.shape[1] ** 0.5
    return x * (deviation.square() + floor).rsqrt().to(x.dtype)
