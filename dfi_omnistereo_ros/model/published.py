"""The front end of the published network: adaptation, geometry encoding volume and context."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from .evidence import Evidence
from .layers import Block, InstanceNorm, conv, resize
from .upsampling import PublishedMask
from .volume import LookUp, correlate, correlate_all_rows, expected_level, halve

if TYPE_CHECKING:
    from .foundation import Foundation

SLOPE = 0.01
GROUPS = 8
PYRAMID = (96, 64, 192, 160)  # feature widths at 1/4, 1/8, 1/16 and 1/32
PATCH = 14
_STRIP, _HALO = 256, 14  # columns; the halo covers all that the first two context stages see


def _instance_block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> Block:
    return Block(conv(inputs, outputs, kernel, stride, bias=False), "instance", SLOPE)


def _stem(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    first = _instance_block(inputs, outputs, stride=stride)
    return nn.Sequential(first, conv(outputs, outputs, bias=False), InstanceNorm(), nn.ReLU())


def _block3d(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> Block:
    return Block(nn.Conv3d(inputs, outputs, kernel, stride, kernel // 2, bias=False), slope=SLOPE)


def _up3d(inputs: int, outputs: int) -> nn.ConvTranspose3d:
    return nn.ConvTranspose3d(inputs, outputs, 4, 2, 1, bias=False)


class Gate(nn.Sequential):
    """Image features → weights for a volume's channels, alike for every disparity."""

    def __init__(self, features: int, channels: int):
        half = features // 2
        super().__init__(Block(conv(features, half, 1, bias=False), slope=SLOPE), conv(half, channels, 1))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).sigmoid()[:, :, None]


class Hourglass(nn.Module):
    """3D aggregation of a B × GROUPS × LEVELS × h × w volume."""

    def __init__(self) -> None:
        super().__init__()
        widths = (GROUPS, 16, 32, 48)
        self.stem = _block3d(GROUPS, GROUPS)
        self.gates = nn.ModuleList(Gate(*pair) for pair in zip(PYRAMID, widths, strict=True))
        self.down = nn.ModuleList(
            nn.Sequential(_block3d(a, b, stride=2), _block3d(b, b)) for a, b in zip(widths, widths[1:], strict=False)
        )
        self.up = nn.ModuleList(Block(_up3d(widths[i + 1], widths[i]), slope=SLOPE) for i in (1, 2))
        self.join = nn.ModuleList(
            nn.Sequential(_block3d(2 * c, c, 1), _block3d(c, c), _block3d(c, c)) for c in widths[1:3]
        )
        self.up_gates = nn.ModuleList(Gate(PYRAMID[i], widths[i]) for i in (1, 2))
        self.out = _up3d(widths[1], GROUPS)

    def forward(self, volume: Tensor, pyramid: list[Tensor]) -> Tensor:
        skips = []
        for layer, gate, features in zip((self.stem, *self.down), self.gates, pyramid, strict=True):
            volume = layer(volume) * gate(features)
            skips.append(volume)
        for i in (1, 0):
            volume = self.join[i](torch.cat([self.up[i](volume), skips[i + 1]], dim=1))
            volume = volume * self.up_gates[i](pyramid[i + 1])
        return self.out(volume)


class ContextBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1):
        super().__init__()
        self.first, self.second = Block(conv(inputs, outputs, 3, stride)), Block(conv(outputs, outputs))
        self.skip = Block(conv(inputs, outputs, 1, stride), slope=None) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.skip(x) + self.second(self.first(x))).relu_()


class Context(nn.Module):
    """The GRUs' first states and gate biases, from the bottom image."""

    def __init__(self) -> None:
        super().__init__()
        widths = (64, 64, 96, 128, 128, 128)
        self.stem = Block(conv(3, 64, 7))
        self.stages = nn.ModuleList(
            nn.Sequential(ContextBlock(a, b, 2 if i else 1), ContextBlock(b, b))
            for i, (a, b) in enumerate(zip(widths, widths[1:], strict=False))
        )
        self.heads: Any = nn.ModuleList(
            nn.ModuleList(
                nn.Sequential(ContextBlock(128, 128), conv(128, 128)) if i < 2 else conv(128, 128) for _ in "hc"
            )
            for i in range(3)
        )
        self.gates = nn.ModuleList(conv(128, 3 * 128) for _ in range(3))

    def _to_half_size(self, image: Tensor) -> Tensor:
        """On a CPU in strips: at full size each map is 130 MB, and moving it costs as much as computing it."""
        step, strips = image.shape[3] if image.is_cuda or self.training else _STRIP, []
        for start in range(0, image.shape[3], step):
            before = min(start, _HALO)
            strip = image[..., start - before : start + step + _HALO].contiguous(memory_format=torch.channels_last)
            strips.append(self.stages[1](self.stages[0](self.stem(strip)))[..., before // 2 : (before + step) // 2])
        return torch.cat(strips, dim=3)

    def forward(self, image: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        x = self._to_half_size((image / 127.5 - 1).to(self.stem.conv.weight.dtype))
        hidden, context = [], []
        for stage, (state, bias), gates in zip(self.stages[2:], self.heads, self.gates, strict=True):
            x = stage(x)
            hidden.append(state(x).tanh())
            context.append(gates(bias(x).relu()))
        return hidden, context


class PublishedFrontEnd(nn.Module):
    def __init__(self, foundation: "Foundation"):
        super().__init__()
        self.foundation = foundation
        self.adaptation = nn.ModuleList(_instance_block(foundation.width, c, 1) for c in (48, *PYRAMID[1:]))
        self.stem_half, self.stem_quarter = _stem(1, 32, 2), _stem(32, 48, 2)
        self.describe = nn.Sequential(_instance_block(96, 96), conv(96, 96, 1))
        self.aggregation = Hourglass()
        self.classify = nn.Conv3d(GROUPS, 1, 3, padding=1, bias=False)
        self.context = Context()
        self.initial_mask = PublishedMask(_stem(96, 24, 1), 24, initial=True)

    def encode(self, images: Tensor, margin: int) -> tuple[Tensor, list[Tensor], Tensor]:
        """Matching features, the pyramid from 1/4 to 1/32, and the stem at 1/2."""
        height, width = images.shape[2:]
        maps, depth = self.foundation(images, (round(height / PATCH), round((width - 2 * margin) / PATCH)))
        pyramid = [
            adapt(resize(x, (height >> shift, width >> shift)))
            for shift, (adapt, x) in enumerate(zip(self.adaptation, maps, strict=True), start=2)
        ]
        half = self.stem_half(resize(depth, (height, width)))
        pyramid[0] = torch.cat([pyramid[0], self.stem_quarter(half)], dim=1)
        return self.describe(pyramid[0]), pyramid, half

    def forward(self, images: Tensor, margin: int, direction: int) -> Evidence:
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
        geometry, pairs = volume.permute(0, 3, 4, 2, 1).unbind(4), correlate_all_rows(bottom, top)
        levels = [(LookUp(geometry), LookUp([pairs])), (LookUp([halve(x) for x in geometry]), LookUp([halve(pairs)]))]
        rows = torch.arange(bottom.shape[2], device=bottom.device)[:, None, None]

        def look_up(at: Tensor) -> list[Tensor]:
            at = at.permute(0, 2, 3, 1)
            return [
                costs
                for scale, (by_disparity, by_row) in zip((1, 2), levels, strict=True)
                for costs in by_disparity(at / scale) + by_row((rows + direction * at) / scale)
            ]

        initial_mask = self.initial_mask(pyramid[0], half)[0] if self.training else None
        return Evidence(disparity, look_up, hidden, context, half, [], initial_mask)
