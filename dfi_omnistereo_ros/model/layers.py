"""Building blocks that every part of the network uses."""

from collections.abc import Sequence
from typing import Literal

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=bias)


def planar(layer: nn.Conv2d, x: Tensor) -> Tensor:
    """A 1 × 1 convolution with one plane per output channel: work across few channels is far faster so."""
    assert layer.bias is not None
    weight = layer.weight.flatten(1).expand(len(x), -1, -1)
    return torch.baddbmm(layer.bias[:, None], weight, x.flatten(2)).unflatten(2, x.shape[2:])


def enlarged(images: Tensor, zoom: int) -> Tensor:
    return F.interpolate(images.float(), scale_factor=float(zoom), mode="bicubic")


def enlarged_by_opencv(images: Tensor, zoom: int) -> Tensor:
    """One image on the CPU, through the same filter, many times as fast. 8-bit images stay so."""
    (image,) = images.permute(0, 2, 3, 1).numpy()
    result = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return torch.from_numpy(result)[None].permute(0, 3, 1, 2)


def doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="nearest")


def resize(x: Tensor, size: Sequence[int]) -> Tensor:
    return F.interpolate(x, tuple(size), mode="bilinear", align_corners=True)


def neighbour_steps(x: Tensor, padding: str) -> Tensor:
    """B × 1 × h × w → B × 9 × h × w: each cell's 3 × 3 surroundings, row by row, less the cell itself."""
    height, width = x.shape[-2:]
    padded = F.pad(x, (1, 1, 1, 1), mode=padding)
    return torch.cat([padded[..., i : i + height, j : j + width] for i in range(3) for j in range(3)], dim=1) - x


class InstanceNorm(nn.Module):
    """As `nn.InstanceNorm2d`, which would copy a channels-last tensor to the other layout."""

    def forward(self, x: Tensor) -> Tensor:
        # The channels-last kernel sums squares naively: fine beside 16-bit rounding, too coarse for float32.
        return F.group_norm(x.contiguous() if x.dtype == torch.float32 else x, x.shape[1])


class Block(nn.Module):
    """Convolution, norm and activation. `slope` is the ReLU's negative slope; None leaves the activation out."""

    def __init__(self, layer: nn.Module, norm: Literal["batch", "instance"] = "batch", slope: float | None = 0.0):
        super().__init__()
        assert isinstance(layer, nn.Conv2d | nn.Conv3d | nn.ConvTranspose2d | nn.ConvTranspose3d)
        batch_norm = nn.BatchNorm2d if layer.weight.ndim == 4 else nn.BatchNorm3d
        self.conv = layer
        self.norm: nn.Module = batch_norm(layer.out_channels) if norm == "batch" else InstanceNorm()
        self.slope = slope

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.conv(x))
        if self.slope is None:
            return x
        return F.leaky_relu_(x, self.slope) if self.slope else x.relu_()

    def fold(self) -> None:
        """Merge the batch norm into the convolution, for inference."""
        if isinstance(self.norm, nn.BatchNorm2d | nn.BatchNorm3d):
            self.conv = fuse_conv_bn_eval(self.conv, self.norm, transpose=self.conv.transposed)
            self.norm = nn.Identity()


def block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, slope: float | None = 0.0) -> Block:
    return Block(conv(inputs, outputs, kernel, stride, bias=False), slope=slope)


class Residual(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.first = block(width, width)
        self.second = block(width, width, slope=None)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x)).add_(x).relu_()


def residuals(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(width) for _ in range(count)))
