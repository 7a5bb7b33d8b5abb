"""From cells to pixels: each pixel is a learned blend of the nine cells around it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import CELL, NetworkConfig
from .layers import Block, conv, neighbour_steps, planar

PIXELS = CELL * CELL


def upsample(disparity: Tensor, mask: Tensor, padding: str) -> Tensor:
    """B × 1 × h × w cells and B × (9 · PIXELS) × h × w logits → B × H × W pixels."""
    weights = mask.contiguous().unflatten(1, (9, PIXELS)).softmax(1)
    # Steps from the centre are small wherever precision matters, so 16 bits hold them.
    steps = neighbour_steps(disparity, padding).to(weights.dtype, memory_format=torch.contiguous_format)
    blend = weights[:, 0] * steps[:, :1]
    for neighbour in (1, 2, 3, 5, 6, 7, 8):  # the centre's step is 0
        blend.addcmul_(weights[:, neighbour], steps[:, neighbour, None])
    return F.pixel_shuffle(torch.add(disparity * CELL, blend, alpha=CELL), CELL)[:, 0]


class CompactMask(nn.Module):
    """Gives the blend's logits, and the logit that a pixel's disparity is right."""

    padding = "replicate"

    def __init__(self, config: NetworkConfig):
        super().__init__()
        self.state, self.guide = conv(config.hidden, config.hidden), conv(config.features, config.hidden, 1)
        self.blend, self.trust = conv(config.hidden, 9 * PIXELS, 1), conv(config.hidden, PIXELS, 1)

    def forward(self, state: Tensor, guide: Tensor) -> tuple[Tensor, Tensor | None]:
        x = self.state(state).add_(self.guide(guide)).relu_()
        return planar(self.blend, x), F.pixel_shuffle(planar(self.trust, x), CELL)[:, 0]


def _up(inputs: int, outputs: int, bias: bool = False) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=bias)


class PublishedMask(nn.Module):
    """Gives the blend's logits from 1/4 features and the 1/2 stem. The published network has no confidence."""

    padding = "constant"

    def __init__(self, entry: nn.Module, width: int, initial: bool):
        super().__init__()
        self.entry = entry
        self.up = Block(_up(width, 32), "instance" if initial else "batch", 0.01)
        self.join = Block(conv(64, 64, bias=False), "instance" if initial else "batch", 0.01)
        self.blend = _up(64, 9, bias=True)

    def forward(self, state: Tensor, guide: Tensor) -> tuple[Tensor, Tensor | None]:
        x = self.join(torch.cat([self.up(self.entry(state)), guide], dim=1))
        return F.pixel_unshuffle(self.blend(x), CELL), None
