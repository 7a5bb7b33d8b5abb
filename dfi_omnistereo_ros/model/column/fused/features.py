"""The feature encoder, fused."""

import torch
from torch import Tensor

from ...config import CELL
from ...onednn import Geometry
from ...stem import DESCRIPTOR_FLOOR, MID_GREY, PAIRED_STRIDE, TEXTURE_FLOOR, centred, paired
from ..features import COARSE, CosineVolume, FeatureEncoder
from . import kernels
from .convolution import FLOATS, Coding, cells, convolution, new_map
from .lanes import LANES

PIXEL_VALUES = Coding(torch.ones(1), MID_GREY, torch.uint8)


def _rounded_to_zero_sums(filters: Tensor) -> Tensor:
    """Texture filters must stay blind to brightness, so in each colour as many taps go up as keeps their sum at 0."""
    by_colour = filters.unflatten(1, (2, 3)).transpose(1, 2)
    taps = by_colour.flatten(2)
    floor = taps.floor()
    rank = (floor - taps).argsort().argsort()  # 0 for the tap that is nearest to the next step
    rounded = floor + (rank < -floor.sum(2, keepdim=True))
    return rounded.view(by_colour.shape).transpose(1, 2).flatten(1, 2)


class FusedStem:
    def __init__(self, encoder: FeatureEncoder, coding: Coding):
        texture, colour = encoder.stem.filters()
        pixels = PIXEL_VALUES if coding.dtype == torch.uint8 else FLOATS
        geometry = Geometry(PAIRED_STRIDE, (CELL // 2, CELL // 4))
        self._texture = convolution(paired(texture), None, geometry, pixels, _rounded_to_zero_sums)
        self._colour = convolution(paired(colour), encoder.stem.colour.bias, Geometry(PAIRED_STRIDE), pixels)
        self._coding = coding

    def __call__(self, images: Tensor) -> Tensor:
        coding = self._coding
        pairs = paired(images if coding.dtype == torch.uint8 else images.to(torch.float32, copy=True).sub_(MID_GREY))
        edges = new_map(len(images), 2 * LANES, [side // CELL for side in images.shape[2:]], coding.dtype)
        for index in range(len(images)):  # one at a time stays in the cache
            maps = (layer(pairs[index : index + 1]) for layer in (self._texture, self._colour))
            out = cells(edges)[index].reshape(-1, 2 * LANES)
            kernels.edges(
                *(cells(x).reshape(-1, LANES) for x in maps), TEXTURE_FLOOR, *coding.for_kernel(2 * LANES), out
            )
        return edges


class FusedVolume:
    def __init__(self, volume: CosineVolume, coding: Coding):
        layer = volume.describe
        assert layer.bias is not None
        self._describe = convolution(centred(layer.weight), centred(layer.bias), Geometry.of(layer), coding)

    def __call__(self, features: Tensor) -> Tensor:
        """2 × C × h × w, the bottom image first → 1 × LEVELS × h × w float32."""
        bottom, top = (self._describe(image) for image in features.chunk(2))
        kernels.cosine_volume(cells(bottom)[0], cells(top)[0], DESCRIPTOR_FLOOR, cells(bottom)[0])
        return bottom


def pooled(features: Tensor, coding: Coding) -> Tensor:
    result = new_map(len(features), LANES, [side // COARSE for side in features.shape[2:]])
    for source, out in zip(cells(features), cells(result), strict=True):
        kernels.pooled(source, COARSE, 1 / coding.gain.item(), out)
    return result
