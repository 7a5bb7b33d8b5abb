"""The context encoder: what a frozen foundation model knows of the bottom image."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..foundation.encoder import FrozenEncoder
from ..layers import Residual, block
from .config import ColumnConfig

_DECODER_WIDTH = 192
_FIRST_GAIN = 0.02  # so that a head which was trained without the context starts out unharmed
_WITHHELD_SHARE = 0.15  # of training samples, because the enlarged pass goes without


class ContextEncoder(nn.Module):
    def __init__(self, backbone: str, config: ColumnConfig):
        super().__init__()
        self._patch = config.patch
        self.encoder = FrozenEncoder.load(backbone, config.taps)
        self.decoder = nn.Sequential(
            block(len(config.taps) * self.encoder.width, _DECODER_WIDTH, 1), Residual(_DECODER_WIDTH)
        )
        self.adaptation = nn.ModuleList(block(_DECODER_WIDTH, width, 1, slope=None) for width in config.widths[1:])
        for name, gain in self.adaptation.named_parameters():
            if name.endswith("norm.weight"):
                nn.init.constant_(gain, _FIRST_GAIN)

    def forward(self, images: Tensor) -> list[Tensor]:
        """B × 3 × H × W, 0..255 → what the aggregation adds at 1/8, 1/16 and 1/32."""
        height, width = images.shape[2:]
        patches = (round(height / self._patch), round(width / self._patch))
        x = self.decoder(torch.cat(self.encoder(images, patches), dim=1))
        priors = [adapt(x) for adapt in self.adaptation]
        if self.training:
            given = torch.rand(len(x), 1, 1, 1, device=x.device) > _WITHHELD_SHARE
            priors = [prior * given for prior in priors]
        return [
            F.interpolate(prior, (height // 8 >> level, width // 8 >> level), mode="bilinear").to(prior.dtype)
            for level, prior in enumerate(priors)
        ]
