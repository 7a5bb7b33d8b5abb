"""The number formats of the maps, and the convolution for each."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..onednn import FloatConvolution, Geometry, Int8Convolution, Rounding, has_vnni
from . import kernels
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
        """A dense float32 map, with the gain of the first channel."""
        if self.dtype == torch.float32:
            return values
        return rescaled(values, self.gain[0].item(), self.zero, self.dtype)


FLOATS = Coding(torch.ones(1), 0, torch.float32)


def rescaled(x: Tensor, gain: float, zero: float, dtype: torch.dtype) -> Tensor:
    assert x.numel() % LANES == 0
    result = new_map(len(x), x.shape[1], x.shape[2:], dtype)
    kernels.scaled(x.numel() // LANES, cells(x).ravel(), gain, float(zero), cells(result).ravel())
    return result


def convolution(
    weight: Tensor, bias: Tensor | None, geometry: Geometry, coding: Coding, rounding: Rounding = torch.round
) -> Any:
    """From a map in this coding to plain values: bfloat16 from bfloat16, and otherwise float32."""
    if coding.dtype == torch.float32 and WinogradConvolution.suits(weight, geometry):
        return WinogradConvolution(weight, bias, geometry)
    if coding.dtype.is_floating_point:
        return FloatConvolution(weight.to(coding.dtype), bias, geometry)
    return Int8Convolution(weight / coding.gain[:, None, None], bias, geometry, coding.zero, rounding)


def capped_convolution(weight: Tensor, bias: Tensor | None, geometry: Geometry, coding: Coding, cap: float) -> Any:
    """As `convolution`, for a layer that calls `capped`, and so may keep its map in 8 bits."""
    unsigned_codes = coding.dtype == torch.uint8 and coding.zero == 0
    if unsigned_codes and not has_vnni() and WinogradConvolution.suits(weight, geometry):
        return WinogradConvolution(weight / coding.gain[:, None, None], bias, geometry, gain=255 / cap)
    return convolution(weight, bias, geometry, coding)
