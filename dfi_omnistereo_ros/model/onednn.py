"""Convolutions in oneDNN, and what this CPU computes quickly.

PyTorch offers both only under private names, which stay in this file.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

Rounding = Callable[[Tensor], Tensor]

# Of a weight on each side of zero; `Rounding` may add one.
_ALL_STEPS = 126
_STEPS_THAT_CANNOT_SATURATE = 63


def has_fused_convolutions(dtype: torch.dtype = torch.float32) -> bool:
    """They have been run on x86 only."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")):
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and has_bfloat16())


def has_bfloat16() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()


@cache
def has_vnni() -> bool:
    """Without these instructions, two 8-bit products are added in 16 bits, and the sum can saturate.

    It is tried out, because oneDNN may use less than the processor has, or more than PyTorch reports.
    """
    if not has_fused_convolutions():
        return False
    channels = 32
    layer = Int8Convolution(torch.ones(channels, channels, 1, 1), None, Geometry(), steps=_ALL_STEPS)
    brightest = torch.full((1, 8, 8, channels), 255, dtype=torch.uint8).permute(0, 3, 1, 2)
    return layer(brightest).min().item() > 254 * channels


class Geometry(NamedTuple):
    stride: Any = (1, 1)
    padding: Any = (0, 0)
    dilation: Any = (1, 1)

    @classmethod
    def of(cls, layer: nn.Conv2d) -> "Geometry":
        return cls(layer.stride, layer.padding, layer.dilation)

    def output_size(self, size: Sequence[int], filter_size: Sequence[int]) -> list[int]:
        return [
            (count + 2 * padding - dilation * (taps - 1) - 1) // stride + 1
            for count, taps, stride, padding, dilation in zip(size, filter_size, *self, strict=True)
        ]


class FloatConvolution:
    """On channels-last maps in the weights' number format: float32 or bfloat16."""

    def __init__(self, weight: Tensor, bias: Tensor | None, geometry: Geometry):
        layout = (geometry.padding, geometry.stride, geometry.dilation, 1)
        packed = torch.ops.mkldnn._reorder_convolution_weight(weight.contiguous(), *layout)
        self._arguments = (packed, None if bias is None else bias.to(weight.dtype, copy=True), *layout)

    def __call__(self, x: Tensor, activation: Literal["none", "relu"] = "none") -> Tensor:
        return torch.ops.mkldnn._convolution_pointwise(x, *self._arguments, activation, [], "")

    def onto(self, added: Tensor, x: Tensor) -> Tensor:
        """The ReLU of the result plus `added`, which it overwrites. After a sum, PyTorch fuses no other activation."""
        return torch.ops.mkldnn._convolution_pointwise_.binary(added, x, *self._arguments, "add", 1.0, "relu", [], "")

    def capped(self, x: Tensor, cap: float, added: Tensor | None = None) -> Tensor:
        """The result plus `added`, held within 0..cap. It overwrites `added`."""
        if added is None:
            return torch.ops.mkldnn._convolution_pointwise(x, *self._arguments, "hardtanh", [0.0, cap], "")
        return self.onto(added, x).clamp_(max=cap)


class Int8Convolution:
    """On channels-last uint8 maps, less their `zero`, with each filter's weights rounded to 8 bits."""

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor | None,
        geometry: Geometry,
        zero: int = 0,
        rounding: Rounding = torch.round,
        steps: int | None = None,
    ):
        steps = steps or (_ALL_STEPS if has_vnni() else _STEPS_THAT_CANNOT_SATURATE)
        scales = weight.float().abs().amax((1, 2, 3)).clamp(min=1e-12) / steps
        codes = rounding(weight.float() / scales[:, None, None, None]).to(torch.int8).contiguous()
        if zero and not any(geometry.padding):  # oneDNN's own way with a zero costs a quarter more
            bias = (0 if bias is None else bias) - zero * codes.sum((1, 2, 3)) * scales
            zero = 0
        packed = torch.ops.onednn.qconv_prepack(codes, scales, 1.0, zero, *geometry, 1, None)
        self._weights = (1.0, zero, packed, scales, torch.zeros(len(weight), dtype=torch.long))
        self._layout = (None if bias is None else bias.to(torch.float32, copy=True), *geometry, 1)

    def __call__(self, x: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.ops.onednn.qconv2d_pointwise(x, *self._weights, *self._layout, 1.0, 0, dtype, "none", [], "")
