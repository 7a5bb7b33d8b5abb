"""From images to the cosine volume and its peak."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import CELL
from ..onednn import Geometry
from ..stem import DESCRIPTOR_FLOOR, MID_GREY, TEXTURE_FLOOR, Stem, centred, grouped
from ..volume import share_logit
from . import kernels
from .convolution import Coding, convolution, rescaled
from .lanes import LANES
from .maps import cells, listed, new_map, strips

PIXEL_VALUES = Coding(torch.ones(1), MID_GREY, torch.uint8)


def _rounded_to_zero_sums(filters: Tensor) -> Tensor:
    """Texture filters must stay blind to brightness, so in each colour as many taps go up as keeps their sum at 0."""
    by_colour = filters.unflatten(1, (-1, 3)).transpose(1, 2)
    taps = by_colour.flatten(2)
    floor = taps.floor()
    rank = (floor - taps).argsort().argsort()  # 0 for the tap that is nearest to the next step
    rounded = floor + (rank < -floor.sum(2, keepdim=True))
    return rounded.view(by_colour.shape).transpose(1, 2).flatten(1, 2)


class FusedStem:
    def __init__(self, stem: Stem, pixels: Coding, output: Coding, cap: float = torch.inf):
        texture, colour = stem.filters()
        geometry = Geometry(stride=(CELL, 1))
        self._texture = convolution(grouped(texture, CELL), None, geometry, pixels, _rounded_to_zero_sums)
        self._colour = convolution(grouped(colour, CELL), stem.colour.bias, geometry, pixels)
        self._pixels = pixels
        self._output = output
        self._cap = cap

    def __call__(self, images: Tensor) -> Tensor:
        if len(images) != 2:
            raise ValueError("a fused network takes one pair at a time")
        edges = new_map(2, 2 * LANES, [side // CELL for side in images.shape[2:]], self._output.dtype)
        for image, out in zip(images.chunk(2), edges.chunk(2), strict=True):
            for strip in strips(out):
                self._strip(image, strip, listed(out[:, :, strip]))
        return edges

    def _strip(self, image: Tensor, strip: slice, out: np.ndarray) -> None:
        reach = CELL // 2  # of the texture filters beyond their cell
        first_row = strip.start * CELL
        rows = strip.stop * CELL - first_row
        above = min(reach, first_row)
        coded = self._coded(image[:, :, first_row - above : first_row + rows + reach])
        missing = (reach - above, rows + reach + above - coded.shape[2])
        padded = F.pad(coded.permute(0, 2, 3, 1), (0, 0, reach, reach, *missing), value=self._pixels.zero)
        texture = listed(self._texture(grouped(padded.permute(0, 3, 1, 2), CELL)))
        colour = listed(self._colour(grouped(coded[:, :, above : above + rows], CELL)))
        kernels.edges(len(out), texture, colour, TEXTURE_FLOOR, self._cap, *self._output.for_kernel(2 * LANES), out)

    def _coded(self, image: Tensor) -> Tensor:
        if self._pixels.dtype.is_floating_point:
            return rescaled(image, 1.0, -MID_GREY, self._pixels.dtype)
        return rescaled(image, 1.0, 0, torch.uint8) if image.is_floating_point() else image


class FusedVolume:
    def __init__(self, describe: nn.Conv2d, coding: Coding):
        assert describe.bias is not None
        self._describe = convolution(centred(describe.weight), centred(describe.bias), Geometry.of(describe), coding)

    def __call__(self, features: Tensor) -> Tensor:
        """2 × C × h × w, the bottom image first → 1 × LEVELS × h × w."""
        bottom, top = (self._describe(image) for image in features.chunk(2))
        kernels.cosine_volume(bottom.shape[3], cells(bottom)[0], cells(top)[0], DESCRIPTOR_FLOOR, cells(bottom)[0])
        return bottom


def peak(scores: Tensor, similarity: Tensor, probabilities: Tensor | None = None) -> tuple[np.ndarray, Tensor]:
    """As `volume.peak_level` on the softmax of the two volumes' sum, which goes into `probabilities`. Gives h × w."""
    disparity, share = np.empty((2, *scores.shape[2:]), np.float32)
    softmax = None if probabilities is None else cells(probabilities)[0]
    kernels.peak(len(disparity), cells(scores)[0], cells(similarity)[0], disparity, share, softmax)
    return disparity, share_logit(torch.from_numpy(share))


def with_border(disparity: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(disparity, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
