"""The front end of `lite` and `small`: convolutional features, one cosine volume, and aggregation in 2D."""

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import CELL, LEVELS, NetworkConfig
from .evidence import Evidence
from .layers import block, conv, residuals, resize
from .photometric import Residuals
from .volume import LookUp, correlate, peak_level

if TYPE_CHECKING:
    from .foundation import Foundation

SIMILARITY_TO_LOGIT = 4.0
_GREY_LEVELS = 64  # the unit of the stem's input


class Stem(nn.Module):
    """Pixels to cells. Half the filters are blind to brightness and contrast, in which two cameras never agree."""

    def __init__(self, width: int):
        super().__init__()
        self.texture = nn.Parameter(torch.randn(width, 3, 2 * CELL, 2 * CELL) / 14)
        self.colour = nn.Conv2d(3, width, CELL, CELL)

    def forward(self, images: Tensor) -> Tensor:
        images = images.to(self.texture.dtype, copy=True).sub_(128)
        filters = _centred(self.texture - self.texture.mean((2, 3), keepdim=True))
        # The floor is the response to noise of one grey level, which must not be blown up into texture.
        texture = _unit_variance(_strided(images, filters / _GREY_LEVELS, None, CELL // 2), floor=3e-4)
        colour = _strided(images, self.colour.weight / _GREY_LEVELS, self.colour.bias, 0)
        return torch.cat([texture, colour.relu_()], dim=1)


def _strided(images: Tensor, weight: Tensor, bias: Tensor | None, padding: int) -> Tensor:
    """A convolution with stride CELL. Reading two pixels as one of six channels makes it a third faster."""
    paired = (x.permute(0, 2, 3, 1).unflatten(2, (-1, 2)).flatten(3).permute(0, 3, 1, 2) for x in (images, weight))
    return F.conv2d(next(paired), next(paired), bias, (CELL, CELL // 2), (padding, padding // 2))


def _centred(weight: Tensor) -> Tensor:
    """With such weights, a convolution's output channels have mean 0 in every cell."""
    return weight - weight.mean(0)


def _unit_variance(x: Tensor, floor: float = 1e-6) -> Tensor:
    """Of each cell's channels, whose mean is 0. Twice as fast as a layer norm."""
    deviation = torch.linalg.vector_norm(x.permute(0, 2, 3, 1), dim=-1)[:, None].float() / x.shape[1] ** 0.5
    return x * (deviation.square() + floor).rsqrt().to(x.dtype)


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
        self.foundation, self._patch = foundation, config.patch
        if foundation is not None:
            self.adaptation = nn.ModuleList(
                block(foundation.width, outputs, 1, slope=None) for outputs in (width, *config.aggregation)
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

    def _priors(self, images: Tensor, foundation: "Foundation") -> list[Tensor]:
        """What the foundation model adds at 1/4 to both images' features, and at 1/8 to 1/32 to the bottom ones'."""
        height, width = images.shape[2:]
        maps = foundation(images, (height // self._patch, width // self._patch))[0]
        return [
            resize(adapt(x[: len(x) // 2] if level else x), (height // CELL >> level, width // CELL >> level))
            for level, (adapt, x) in enumerate(zip(self.adaptation, maps, strict=True))
        ]

    def forward(self, images: Tensor, margin: int, direction: int) -> Evidence:
        """`images`: 2B × 3 × H × W, 0..255, the bottom ones first."""
        batch = len(images) // 2
        features, priors = self.entry(self.stem(images)), []
        if self.foundation is not None:
            quarter, *priors = self._priors(images, self.foundation)
            features = features + quarter
        features = self.encoder(features)
        assert self.describe.bias is not None
        descriptors = F.conv2d(features, _centred(self.describe.weight), _centred(self.describe.bias))
        bottom, top = _unit_variance(descriptors).chunk(2)
        products = correlate(bottom, top, 1, direction)[..., 0]
        similarity = products * (3 / features.shape[1])  # three times the cosine: about unit variance
        maps = self.aggregation(torch.cat([similarity.permute(0, 3, 1, 2), features[:batch]], dim=1), priors)
        logits = self.classify(maps[0]).permute(0, 2, 3, 1).add_(similarity)
        probabilities = logits.softmax(-1).to(logits.dtype)
        disparity, sureness = peak_level(probabilities)
        costs = LookUp([similarity, probabilities * 3])
        fine = Residuals(images)
        return Evidence(
            disparity,
            lambda at: [*costs(at.permute(0, 2, 3, 1)), fine(at).to(logits.dtype)],
            [start(x).tanh() for start, x in zip(self.start, maps, strict=False)],
            None,
            features[:batch],
            [similarity * SIMILARITY_TO_LOGIT, logits] if self.training else [],
            sureness=sureness,
            similarity=similarity,
        )
