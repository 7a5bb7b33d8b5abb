"""Convolutions with their sum and activation in one pass, and the 8-bit form of their inputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...onednn import FloatConvolution, Geometry, Int8Convolution, Rounding
from ..layers import CAP
from . import kernels


class Coding(NamedTuple):
    """A map holds value · gain + zero."""

    gain: Tensor  # one for all channels, or one for each
    zero: int
    dtype: torch.dtype

    @classmethod
    def spanning(cls, low: Tensor, high: Tensor) -> "Coding":
        """The finest 8 bits for channels with these bounds. They share the zero, which is also their padding."""
        zero = round(255 * (low / (low - high)).mean().item())
        return cls(1 / torch.maximum(-low / max(zero, 1), high / (255 - zero)), zero, torch.uint8)

    def for_kernel(self, channels: int) -> tuple[np.ndarray, float]:
        return self.gain.expand(channels).contiguous().numpy(), float(self.zero)

    def encoded(self, values: Tensor) -> Tensor:
        """A dense float32 map, with the gain of the first channel."""
        if self.dtype == torch.float32:
            return values
        return rescaled(values, self.gain[0].item(), self.zero, self.dtype)


FLOATS = Coding(torch.ones(1), 0, torch.float32)
ACTIVATIONS = Coding.spanning(torch.zeros(1), torch.full((1,), CAP))


def cells(x: Tensor) -> np.ndarray:
    """B × C × h × w, channels last → the same memory as B × h × w × C."""
    return x.permute(0, 2, 3, 1).contiguous().numpy()


def new_map(batch: int, channels: int, size: Sequence[int], dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.empty(batch, *size, channels, dtype=dtype).permute(0, 3, 1, 2)


def rescaled(x: Tensor, gain: float, zero: float, dtype: torch.dtype) -> Tensor:
    result = new_map(len(x), x.shape[1], x.shape[2:], dtype)
    kernels.scaled(cells(x).ravel(), gain, float(zero), cells(result).ravel())
    return result


def convolution(
    weight: Tensor, bias: Tensor | None, geometry: Geometry, coding: Coding, rounding: Rounding = torch.round
) -> FloatConvolution | Int8Convolution:
    """From a map in this coding to plain float32 values."""
    if coding.dtype == torch.float32:
        return FloatConvolution(weight, bias, geometry)
    return Int8Convolution(weight / coding.gain[:, None, None], bias, geometry, coding.zero, rounding)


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
