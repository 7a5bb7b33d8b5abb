"""The number formats of the maps, and the convolution for each."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..onednn import FloatConvolution, Geometry, Int8Convolution, Rounding
from . import kernels
from .direct import DirectConvolution
from .lanes import LANES
from .maps import cells, new_map
from .winograd import WinogradConvolution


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
        """A dense map of values, with the gain of the first channel."""
        if self.dtype == values.dtype:
            return values
        return rescaled(values, self.gain[0].item(), self.zero, self.dtype)


def floats(dtype: torch.dtype) -> Coding:
    return Coding(torch.ones(1), 0, dtype)


FLOATS = floats(torch.float32)


def rescaled(x: Tensor, gain: float, zero: float, dtype: torch.dtype) -> Tensor:
    assert x.numel() % LANES == 0
    result = new_map(len(x), x.shape[1], x.shape[2:], dtype)
    kernels.scaled(x.numel() // LANES, cells(x).ravel(), gain, float(zero), cells(result).ravel())
    return result


def convolution(
    weight: Tensor, bias: Tensor | None, geometry: Geometry, coding: Coding, rounding: Rounding = torch.round
) -> Any:
    """From a map in this coding to plain values: bfloat16 from bfloat16, and otherwise float32."""
    winograd = WinogradConvolution.suits(weight, geometry)
    if coding.dtype == torch.float32 and winograd:
        return WinogradConvolution(weight, bias, geometry)
    if coding.dtype.is_floating_point:
        return FloatConvolution(weight.to(coding.dtype), bias, geometry)
    weight = weight / coding.gain[:, None, None]
    if winograd:
        return WinogradConvolution(weight, bias, geometry, coding.zero)
    if DirectConvolution.suits(weight):
        return DirectConvolution(weight, bias, geometry, coding.zero)
    return Int8Convolution(weight, bias, geometry, coding.zero, rounding)
