"""The feature encoder, and the correlation volumes made of its features."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import conv
from ..stem import Stem, centred, unit_variance
from ..volume import correlate
from .layers import CAP, Residual, layer

COARSE = 4  # cells to a side of the coarse volume's cells, which therefore searches that many times as far


class Features(NamedTuple):
    edges: Tensor  # the stem's output for the bottom images, which still knows where in a cell an edge lies
    bottom: Tensor  # B × C × h × w
    similarity: Tensor  # B × h × w × LEVELS
    coarse_similarity: Tensor  # B × h/COARSE × w/COARSE × LEVELS: it shows what is too near for the other


class CosineVolume(nn.Module):
    """Three times the cosine between descriptors, which has about unit variance."""

    def __init__(self, width: int, kernel: int):
        super().__init__()
        self.describe = conv(width, width, kernel)

    def forward(self, features: Tensor) -> Tensor:
        """2B × C × h × w, the bottom images first → B × h × w × LEVELS."""
        describe = self.describe
        assert describe.bias is not None
        descriptors = F.conv2d(features, centred(describe.weight), centred(describe.bias), padding=describe.padding)
        bottom, top = unit_variance(descriptors).to(descriptors.dtype).chunk(2)
        return correlate(bottom, top, 1, 1)[..., 0] * (3 / describe.out_channels)


class FeatureEncoder(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.stem = Stem(width)
        self.encoder = nn.Sequential(layer(2 * width, width, 1), Residual(width))
        self.volume = CosineVolume(width, 1)
        self.coarse_volume = CosineVolume(width, 3)

    def forward(self, images: Tensor) -> Features:
        batch = len(images) // 2
        edges = self.stem(images).clamp_(max=CAP)
        features = self.encoder(edges)
        coarse = self.coarse_volume(F.avg_pool2d(features, COARSE))
        return Features(edges[:batch], features[:batch], self.volume(features), coarse)
