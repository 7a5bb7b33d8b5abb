"""The front end of `lite` and `small`: convolutional features, one cosine volume, and aggregation in 2D."""

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import CELL, LEVELS, NetworkConfig
from .evidence import Evidence
from .layers import block, conv, residuals
from .photometric import Residuals
from .volume import LookUp, correlate, peak_level

if TYPE_CHECKING:
    from .foundation import Foundation

SIMILARITY_TO_LOGIT = 4.0
PATCH = 16  # pixels per foundation patch, so that its grid is the 1/16 grid


class Stem(nn.Module):
    """Pixels to cells. Half the filters are blind to brightness and contrast, in which two cameras never agree."""

    def __init__(self, width: int):
        super().__init__()
        self.texture = nn.Parameter(torch.randn(width, 3, 2 * CELL, 2 * CELL) / 14)
        self.colour = nn.Conv2d(3, width, CELL, CELL)

    def forward(self, images: Tensor) -> Tensor:
        images = images.to(self.texture.dtype).sub(128).div_(64)
        filters = self.texture - self.texture.mean((2, 3), keepdim=True)
        # The floor is the response to noise of one grey level, which must not be blown up into texture.
        texture = _standardized(F.conv2d(images, filters, stride=CELL, padding=CELL // 2), floor=3e-4)
        return torch.cat([texture, self.colour(images).relu_()], dim=1)


def _standardized(x: Tensor, floor: float = 1e-6) -> Tensor:
    """Give each cell's channels mean 0 and variance 1."""
    return F.layer_norm(x.permute(0, 2, 3, 1), x.shape[1:2], eps=floor).permute(0, 3, 1, 2).to(x.dtype)


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="nearest")


class Aggregation(nn.Module):
    """A U-Net from 1/4 to 1/32 that treats the volume's levels as channels."""

    def __init__(self, inputs: int, config: NetworkConfig):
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

    def forward(self, x: Tensor, foundation: list[Tensor]) -> list[Tensor]:
        """Returns the maps at 1/4, 1/8, 1/16 and 1/32."""
        maps = [self.lateral(x)]
        for level, down in enumerate(self.down):
            x = down(x) + foundation[level] if foundation else down(x)
            maps.append(x)
        for level in (2, 1, 0):
            maps[level] = self.up[level](_doubled(self.narrow[level](maps[level + 1])).add_(maps[level]).relu_())
        return maps


class CompactFrontEnd(nn.Module):
    def __init__(self, config: NetworkConfig, foundation: "Foundation | None"):
        super().__init__()
        width = config.features
        self.foundation = foundation
        if foundation is not None:
            self.adaptation = nn.ModuleList(
                block(foundation.width, outputs, 1, slope=None) for outputs in (width, *config.aggregation)
            )
        self.stem = Stem(width)
        self.entry = block(2 * width, width, 1)
        self.encoder = residuals(width, config.depth)
        self.describe = conv(width, width, 1)
        self.aggregation = Aggregation(LEVELS + width, config)
        self.classify = conv(config.aggregation[0], LEVELS)
        self.start = nn.ModuleList(conv(config.aggregation[0], config.hidden, 1) for _ in range(config.gru_levels))

    def forward(self, images: Tensor, margin: int, direction: int) -> Evidence:
        """`images`: 2B × 3 × H × W, 0..255, the bottom ones first."""
        batch = len(images) // 2
        features, priors = self.entry(self.stem(images)), []
        if self.foundation is not None:
            quarter, *coarse = self.foundation(images, (images.shape[2] // PATCH, images.shape[3] // PATCH))[0]
            features = features + self.adaptation[0](quarter)
            priors = [adapt(x[:batch]) for adapt, x in zip(self.adaptation[1:], coarse, strict=True)]
        features = self.encoder(features)
        bottom, top = _standardized(self.describe(features)).chunk(2)
        products = correlate(bottom, top, 1, direction)[..., 0]
        similarity = products * (3 / features.shape[1])  # three times the cosine: about unit variance
        maps = self.aggregation(torch.cat([similarity.permute(0, 3, 1, 2), features[:batch]], dim=1), priors)
        logits = self.classify(maps[0]).permute(0, 2, 3, 1).add_(similarity)
        disparity = peak_level(logits)
        costs = LookUp([similarity, logits.softmax(-1).to(logits.dtype) * 3])
        fine = Residuals(images)
        return Evidence(
            disparity,
            lambda at: [*costs(at.permute(0, 2, 3, 1)), fine(at).to(logits.dtype)],
            [start(x).tanh() for start, x in zip(self.start, maps, strict=False)],
            None,
            features[:batch],
            [similarity * SIMILARITY_TO_LOGIT, logits] if self.training else [],
        )
