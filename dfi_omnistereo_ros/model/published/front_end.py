"""The front end: adaptation of the foundation model's features, the geometry encoding volume and the context."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..foundation.decoder import DepthFoundation
from ..foundation.encoder import PATCH
from ..layers import conv, resize
from ..volume import LookUp, correlate, correlate_all_rows, expected_level, halve
from .context import ContextEncoder
from .hourglass import GROUPS, Hourglass
from .layers import PYRAMID, instance_block, stem
from .upsampling import UpsamplingMask


class InitialState(NamedTuple):
    disparity: Tensor  # B × 1 × h × w, in cells, float32
    look_up: Callable[[Tensor], list[Tensor]]  # disparity → matching costs around it, each B × h × w × n
    hidden: list[Tensor]  # first GRU states, finest first
    context: list[Tensor]  # per GRU level, added to its gates (z, r, q)
    guide: Tensor  # features at 1/2 that steer the upsampling
    masks: list[Tensor]  # in training, the upsampling weights of `disparity`


class FrontEnd(nn.Module):
    def __init__(self, foundation: DepthFoundation):
        super().__init__()
        self.foundation = foundation
        self.adaptation = nn.ModuleList(instance_block(foundation.width, c, 1) for c in (48, *PYRAMID[1:]))
        self.stem_half = stem(1, 32, 2)
        self.stem_quarter = stem(32, 48, 2)
        self.describe = nn.Sequential(instance_block(96, 96), conv(96, 96, 1))
        self.aggregation = Hourglass()
        self.classify = nn.Conv3d(GROUPS, 1, 3, padding=1, bias=False)
        self.context = ContextEncoder()
        self.initial_mask = UpsamplingMask(stem(96, 24, 1), 24, "instance")

    def encode(self, images: Tensor, margin: int) -> tuple[Tensor, list[Tensor], Tensor]:
        """Matching features, the pyramid from 1/4 to 1/32, and the stem at 1/2."""
        height, width = images.shape[2:]
        patches = round(height / PATCH), round((width - 2 * margin) / PATCH)
        maps, depth = self.foundation.with_depth(images, patches)
        pyramid = [
            adapt(resize(x, (height >> shift, width >> shift)))
            for shift, (adapt, x) in enumerate(zip(self.adaptation, maps, strict=True), start=2)
        ]
        half = self.stem_half(resize(depth, (height, width)))
        pyramid[0] = torch.cat([pyramid[0], self.stem_quarter(half)], dim=1)
        return self.describe(pyramid[0]), pyramid, half

    def forward(self, images: Tensor, margin: int, direction: int) -> InitialState:
        """`images`: 2B × 3 × H × W, 0..255, the bottom ones first."""
        bottom_image, top_image = images.chunk(2)
        top = self.encode(top_image, margin)[0]  # one view at a time halves the peak memory
        bottom, pyramid, half = self.encode(bottom_image, margin)
        volume = correlate(bottom, top, GROUPS, direction) / (bottom.shape[1] // GROUPS)
        volume = self.aggregation(
            volume.permute(0, 4, 3, 1, 2).contiguous(memory_format=torch.channels_last_3d), pyramid
        )
        disparity = expected_level(self.classify(volume)[:, 0].permute(0, 2, 3, 1))
        hidden, context = self.context(bottom_image)
        geometry = volume.permute(0, 3, 4, 2, 1).unbind(4)
        pairs = correlate_all_rows(bottom, top)
        levels = [(LookUp(geometry), LookUp([pairs])), (LookUp([halve(x) for x in geometry]), LookUp([halve(pairs)]))]
        rows = torch.arange(bottom.shape[2], device=bottom.device)[:, None, None]

        def look_up(at: Tensor) -> list[Tensor]:
            at = at.permute(0, 2, 3, 1)
            return [
                costs
                for scale, (by_disparity, by_row) in zip((1, 2), levels, strict=True)
                for costs in by_disparity(at / scale) + by_row((rows + direction * at) / scale)
            ]

        masks = [self.initial_mask(pyramid[0], half)] if self.training else []
        return InitialState(disparity, look_up, hidden, context, half, masks)
