"""The front end: convolutional features, one cosine volume, and aggregation in 2D."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import CELL, LEVELS
from ..foundation.decoder import Foundation
from ..layers import block, conv, doubled, residuals, resize
from ..stem import Stem, centred, unit_variance
from ..volume import correlate
from .config import CompactConfig


class Volumes(NamedTuple):
    similarity: Tensor  # B × h × w × LEVELS: three times the cosine, which has about unit variance
    logits: Tensor  # B × h × w × LEVELS, after aggregation
    hidden: list[Tensor]  # first GRU states, finest first
    features: Tensor  # of the bottom images


class Aggregation(nn.Module):
    """A U-Net from 1/4 to 1/32 that treats the volume's levels as channels."""

    def __init__(self, inputs: int, config: CompactConfig):
        super().__init__()
        widths = (config.aggregation[0], *config.aggregation)
        self.down = nn.ModuleList(
            nn.Sequential(block(a, b, stride=2), residuals(b, config.depth + (level == 2)))
            for level, (a, b) in enumerate(zip((inputs, *widths[1:-1]), widths[1:], strict=True))
        )
        self.narrow = nn.ModuleList(block(b, a, 1, slope=None) for a, b in zip(widths, widths[1:], strict=False))
        self.lateral = block(inputs, widths[0], 1, slope=None)
        self.up = nn.ModuleList(
            [residuals(widths[0], config.depth - 1), *(residuals(width, config.depth) for width in widths[1:-1])]
        )

    def forward(self, x: Tensor, priors: list[Tensor]) -> list[Tensor]:
        """Returns the maps at 1/4, 1/8, 1/16 and 1/32."""
        maps = [x]
        for level, down in enumerate(self.down):
            maps.append(down(maps[-1]) + priors[level] if priors else down(maps[-1]))
        maps[0] = self.lateral(x)
        for level in (2, 1, 0):
            maps[level] = self.up[level](doubled(self.narrow[level](maps[level + 1])).add_(maps[level]).relu_())
        return maps


class FrontEnd(nn.Module):
    def __init__(self, config: CompactConfig):
        super().__init__()
        width = config.features
        self._patch = config.patch
        self._zoomed_patch = config.zoomed_patch or config.patch
        self.foundation = None
        if config.backbone:
            self.foundation = Foundation(config.backbone, config.taps)
            self.adaptation = nn.ModuleList(
                block(self.foundation.width, outputs, 1, slope=None) for outputs in (width, *config.aggregation)
            )
            for name, gain in self.adaptation.named_parameters():
                if name.endswith("norm.weight"):
                    nn.init.constant_(gain, 0.02)  # so that a head which was trained without it starts out unharmed
        self.stem = Stem(width)
        self.entry = block(2 * width, width, 1)
        self.encoder = residuals(width, config.depth)
        self.describe = conv(width, width, 1)
        self.aggregation = Aggregation(LEVELS + width, config)
        self.classify = conv(config.aggregation[0], LEVELS)
        self.start = nn.ModuleList(conv(config.aggregation[0], config.hidden, 1) for _ in range(config.gru_levels))

    def priors(self, images: Tensor, zoomed: bool) -> list[Tensor]:
        """What the foundation model adds at 1/4 to both images' features, and at 1/8 to 1/32 to the bottom ones'."""
        if self.foundation is None:
            return []
        height, width = images.shape[2:]
        patch = self._zoomed_patch if zoomed else self._patch
        maps = self.foundation(images, (max(1, height // patch), max(1, width // patch)))
        return [
            resize(adapt(x[: len(x) // 2] if level else x), (height // CELL >> level, width // CELL >> level))
            for level, (adapt, x) in enumerate(zip(self.adaptation, maps, strict=True))
        ]

    def forward(self, images: Tensor, direction: int, zoomed: bool = False) -> Volumes:
        """`images`: 2B × 3 × H × W, 0..255, the bottom ones first."""
        batch = len(images) // 2
        features = self.entry(self.stem(images))
        priors = self.priors(images, zoomed)
        features = self.encoder(features + priors[0] if priors else features)
        assert self.describe.bias is not None
        descriptors = F.conv2d(features, centred(self.describe.weight), centred(self.describe.bias))
        bottom, top = unit_variance(descriptors).chunk(2)
        products = correlate(bottom, top, 1, direction)[..., 0]
        similarity = products * (3 / features.shape[1])
        maps = self.aggregation(torch.cat([similarity.permute(0, 3, 1, 2), features[:batch]], dim=1), priors[1:])
        logits = self.classify(maps[0]).permute(0, 2, 3, 1).add_(similarity)
        hidden = [start(x).tanh() for start, x in zip(self.start, maps, strict=False)]
        return Volumes(similarity, logits, hidden, features[:batch])
