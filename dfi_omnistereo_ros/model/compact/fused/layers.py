"""Stand-ins for the plain layers, from one coded map to another."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from ...fused import kernels
from ...fused.convolution import Coding, convolution
from ...fused.lanes import LANES
from ...fused.maps import listed, new_map
from ...layers import Residual
from ...onednn import Geometry
from .calibration import Calibration

_CODES = 255.0


def to_values(layer: Any, source: Coding) -> Any:
    """The convolution `layer`, with plain values as its output."""
    return convolution(layer.weight, layer.bias, Geometry.of(layer), source)


class FusedLayer:
    """The convolution `layer` and, in the same pass, a sum and a ReLU unless it is `linear`.

    What is added has the target's gain and `added_zero`, and is overwritten. In 8 bits the ReLU is the lowest code.
    """

    def __init__(self, layer: Any, source: Coding, target: Coding, linear: bool = False, added_zero: int = 0):
        weight = layer.weight * target.gain[:, None, None, None]
        bias = layer.bias * target.gain + (target.zero - added_zero)
        self._convolution = convolution(weight, bias, Geometry.of(layer), source)
        self._activation = "none" if linear else "relu"

    def __call__(self, x: Tensor, added: Tensor | None = None) -> Tensor:
        if x.dtype == torch.uint8:
            return self._convolution.capped(x, _CODES, added)
        return self._convolution(x, self._activation) if added is None else self._convolution.onto(added, x)


class FusedBlocks:
    """A row of residual blocks, whose input and outputs share one coding. It overwrites its input."""

    def __init__(self, blocks: Iterable[Residual], coding: Coding, calibration: Calibration):
        self._layers = []
        for block in blocks:
            middle = calibration.measured([block.second])
            first = FusedLayer(block.first.conv, coding, middle)
            self._layers.append((first, FusedLayer(block.second.conv, middle, coding)))

    def __call__(self, x: Tensor) -> Tensor:
        for first, second in self._layers:
            x = second(first(x), x)
        return x


def summed(calibration: Calibration, term: nn.Module, sums: Coding) -> tuple[Coding, Coding]:
    """Codings of one gain: for the signed output of `term`, and for the maps `sums` that it is added to make."""
    signed = calibration.measured(outputs=[term])
    gain = torch.minimum(signed.gain, sums.gain)
    return signed._replace(gain=gain), sums._replace(gain=gain)


class Concatenation:
    """As `torch.cat` on two maps of LANES channels, each from its own coding. That is slow on so few channels."""

    def __init__(self, first: Coding, second: Coding, target: Coding):
        gain = target.gain / torch.cat([source.gain.expand(LANES) for source in (first, second)])
        zeros = torch.tensor([first.zero, second.zero]).repeat_interleave(LANES)
        self._recoding = (gain.numpy(), (target.zero - zeros * gain).numpy())
        self._dtype = target.dtype

    def __call__(self, first: Tensor, second: Tensor) -> Tensor:
        result = new_map(1, 2 * LANES, first.shape[2:], self._dtype)
        kernels.concatenated(len(listed(result)), listed(first), listed(second), *self._recoding, listed(result))
        return result
