"""`front_end.Aggregation`, fused. At each level, all the maps that are added to one another share a coding."""

from typing import Any

from torch import Tensor

from ...fused.convolution import Coding
from ...layers import doubled
from .calibration import Calibration
from .layers import FusedBlocks, FusedLayer, summed


class FusedAggregation:
    def __init__(self, plain: Any, source: Coding, calibration: Calibration):
        codings = [calibration.measured([plain.up[0]], plain.up[0])]
        for level, (shrink, blocks) in enumerate(plain.down, 1):
            rising = plain.up[level : level + 1]
            codings.append(calibration.measured(rising, [shrink, *blocks, *(block for up in rising for block in up)]))
        narrowed, codings[0] = summed(calibration, plain.narrow[0], codings[0])
        self.coding = codings[0]
        self._shrink = []
        self._down = []
        for (shrink, blocks), finer, coding in zip(plain.down, [source, *codings[1:3]], codings[1:], strict=True):
            self._shrink.append(FusedLayer(shrink.conv, finer, coding))
            self._down.append(FusedBlocks(blocks, coding, calibration))
        self._narrow = [FusedLayer(plain.narrow[0].conv, codings[1], narrowed, linear=True)]
        self._narrow += [FusedLayer(plain.narrow[level].conv, codings[level + 1], codings[level]) for level in (1, 2)]
        self._lateral = FusedLayer(plain.lateral.conv, source, codings[0], added_zero=narrowed.zero)
        self._up = [FusedBlocks(blocks, coding, calibration) for blocks, coding in zip(plain.up, codings, strict=False)]

    def __call__(self, inputs: Tensor, priors: list[Tensor]) -> Tensor:
        """The map at 1/4. Only maps of plain values can take `priors`."""
        x = inputs
        skips = []
        for level in range(3):
            x = self._down[level](self._shrink[level](x))
            skips.append(x.add_(priors[level]) if priors else x)
        for level in (2, 1):
            x = self._up[level](self._narrow[level](doubled(x), skips[level - 1]))
        return self._up[0](self._lateral(inputs, doubled(self._narrow[0](x))))
