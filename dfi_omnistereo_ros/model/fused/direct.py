"""Convolutions of any shape on 8-bit maps. With oneDNN's 8-bit weights, all disparities shift by up to 0.2 px."""

import numpy as np
from torch import Tensor

from ..onednn import Geometry
from .blocked import BlockedConvolution
from .lanes import inlined, store
from .parallel import kernel
from .products import (
    BLOCK,
    GROUP,
    Array,
    Finish,
    aligned,
    as_floats,
    finished,
    in_whole_blocks,
    load_block,
    load_floats,
    multiplied,
)


@inlined
def _gather(x: Array, zero: int, row: int, column: int, group: Array, first: int) -> None:
    """One cell, or padding, into its place among the group's blocks."""
    height, width, channels = x.shape
    if 0 <= row < height and 0 <= column < width:
        for block in range(channels // BLOCK):
            store(group, (first + block * GROUP * BLOCK,), load_block(x, (row, column, block * BLOCK)))
    else:
        for block in range(channels // BLOCK):
            store(group, (first + block * GROUP * BLOCK,), load_block(x, (0, 0, 0)) * 0 + zero)


@kernel
def _convolved(
    start: int,
    stop: int,
    x: Array,
    zero: int,
    taps: Array,
    stride: tuple[int, int],
    filters: Array,
    scales: Array,
    bias: Array,
    finish: Finish,
    out: Array,
) -> None:
    """Counted in rows of `out`. `taps` are the rows and columns that a filter reads, from its own cell."""
    _, width, outputs = out.shape
    flat_out = out.reshape(-1)
    tap_step = x.shape[2] * GROUP
    group = aligned(len(taps) * tap_step, np.int16)  # taps × blocks × GROUP × BLOCK
    for row in range(start, stop):
        for first in range(0, width, GROUP):
            for tap in range(len(taps)):
                source_row = row * stride[0] + taps[tap, 0]
                left = first * stride[1] + taps[tap, 1]
                for cell in range(GROUP):
                    _gather(x, zero, source_row, left + cell * stride[1], group, tap * tap_step + cell * BLOCK)
            for block in range(outputs // BLOCK):
                sums = multiplied(group, 0, GROUP * BLOCK, filters, 0, block)
                scale = load_floats(scales, (0, block * BLOCK)) * finish[0]
                offset = load_floats(bias, (block * BLOCK,))
                for cell in range(GROUP):
                    if first + cell < width:
                        at = (row * width + first + cell) * outputs + block * BLOCK
                        finished(as_floats(sums[cell]) * scale + offset, finish, flat_out, at)


class DirectConvolution(BlockedConvolution):
    @staticmethod
    def suits(weight: Tensor) -> bool:
        return in_whole_blocks([weight.shape[1]])

    def __init__(self, weight: Tensor, bias: Tensor | None, geometry: Geometry, zero: int):
        super().__init__(weight, bias, geometry, zero, weight.permute(0, 2, 3, 1).flatten(1)[None], largest_input=255)
        self._taps = np.array(list(np.ndindex(weight.shape[2:]))) * geometry.dilation - geometry.padding

    def _convolve(self, image: Array, bias: Array, finish: Finish, out: Array) -> None:
        _convolved(len(out), image, self._zero, self._taps, self._geometry.stride, *self._filters, bias, finish, out)
