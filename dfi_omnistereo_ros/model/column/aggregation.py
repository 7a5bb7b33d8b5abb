"""Cost aggregation in 2D, with the volume's levels as channels."""

import torch
from torch import Tensor, nn

from ..config import LEVELS
from ..layers import conv, doubled
from .config import ColumnConfig
from .features import Features
from .layers import Layer, Residual, layer

_COLUMN_STRIDE = 8  # cells


class ColumnContext(nn.Module):
    """Shrinks the rows but not the columns, so that a thin upright can take its depth from its foot and its top."""

    def __init__(self, width: int):
        super().__init__()
        self.shrink = Layer(nn.Conv2d(width, width, (_COLUMN_STRIDE, 1), (_COLUMN_STRIDE, 1), bias=False))
        self.spread = nn.Sequential(Residual(width, ((1, 1), (2, 1))), Residual(width, ((4, 1), (8, 1))))
        self.output = layer(width, width, 1)
        self.enlarge = nn.Upsample(scale_factor=(_COLUMN_STRIDE, 1), mode="bilinear")

    def forward(self, x: Tensor) -> Tensor:
        return self.enlarge(self.output(self.spread(self.shrink(x))))


def _row_cues(elevation: Tensor, rows: int) -> Tensor:
    """B × H radians → B × 3 × rows × 1: sine, cosine and 1, or zeros where the elevation is unknown."""
    angle = elevation.unflatten(1, (rows, -1)).mean(2)
    cues = torch.stack([angle.sin(), angle.cos(), torch.ones_like(angle)], dim=1)
    return torch.where(angle.isnan()[:, None], 0.0, cues)[..., None]


class Aggregation(nn.Module):
    """A U-Net from 1/4 to 1/32, whose coarsest level spans the image's height. Lists run from fine to coarse."""

    def __init__(self, config: ColumnConfig):
        super().__init__()
        quarter, eighth, sixteenth, coarsest = config.widths
        skips = (LEVELS + config.features, eighth, sixteenth)
        self.elevation = conv(3, eighth, 1, bias=False)
        self.coarse_volume = layer(LEVELS, sixteenth)
        self.shrink = nn.ModuleList(layer(skips[level], config.widths[level + 1], stride=2) for level in range(3))
        context = nn.Sequential(
            Residual(coarsest), Residual(coarsest, ((1, 2), (2, 1))), Residual(coarsest, ((3, 3), (6, 1)))
        )
        self.down = nn.ModuleList([Residual(eighth), Residual(sixteenth), context])
        self.narrow = nn.ModuleList(layer(config.widths[level + 1], config.widths[level], 1) for level in range(3))
        self.lateral = nn.ModuleList(layer(skips[level], config.widths[level], 1) for level in range(3))
        self.up = nn.ModuleList([nn.Identity(), Residual(eighth), Residual(sixteenth)])
        self.columns = ColumnContext(quarter)
        self.output = layer(quarter, quarter)

    def forward(self, features: Features, elevation: Tensor, priors: list[Tensor]) -> Tensor:
        """`priors` are added at 1/8, 1/16 and 1/32, if there are any. Returns the map at 1/4."""
        x = torch.cat([features.similarity.permute(0, 3, 1, 2), features.bottom], dim=1)
        rows = self.elevation(_row_cues(elevation, x.shape[2] // 2).to(self.elevation.weight.dtype))
        coarse = self.coarse_volume(features.coarse_similarity.permute(0, 3, 1, 2))
        added = [rows + priors[0], coarse + priors[1], priors[2]] if priors else [rows, coarse, None]
        skips = []
        for level in range(3):
            skips.append(x)
            x = self.down[level](self.shrink[level](x, added[level]))
        for level in reversed(range(3)):
            x = self.up[level](self.lateral[level](skips[level], added=doubled(self.narrow[level](x))))
        return self.output(x, added=self.columns(x))
