"""The frozen encoder with Depth Anything's decoder, a DPT, behind it."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from ..layers import resize
from .encoder import FrozenEncoder, load_backbone


def _fuse(layer: Any, x: Tensor, skip: Tensor | None, size: Sequence[int]) -> Tensor:
    """As `layer` does, with its 1 × 1 projection before the resize: the same result from a quarter of the work."""
    return resize(layer.projection(layer.residual_layer2(x if skip is None else x + layer.residual_layer1(skip))), size)


class Foundation(nn.Module):
    """`decoder` is pretrained with Depth Anything, and new with plain DINOv2."""

    has_head = False

    def __init__(self, backbone: str, taps: Sequence[int], stored_config: dict[str, Any] | None = None):
        """With `stored_config` nothing is loaded: all weights will come from a checkpoint."""
        from . import pretrained

        super().__init__()
        model = pretrained.untrained(stored_config) if stored_config else load_backbone(backbone)
        neck, head = pretrained.decoder_of(model)
        self.encoder = FrozenEncoder(model, taps, stored=bool(stored_config))
        self.decoder: Any = nn.ModuleDict({"neck": neck, "head": head} if self.has_head else {"neck": neck})
        self.width: int = neck.config.fusion_hidden_size

    def forward(self, images: Tensor, patches: tuple[int, int]) -> list[Tensor]:
        """0..255 images, squeezed to a grid of `patches` → maps at 4, 2, 1 and 1/2 times it."""
        return self._fused(self._skips(images, patches))

    def _skips(self, images: Tensor, patches: tuple[int, int]) -> list[Tensor]:
        neck = self.decoder.neck
        reassembled = neck.reassemble_stage(self.encoder.tokens(images, patches), *patches)
        return [layer(x) for layer, x in zip(neck.convs, reassembled, strict=True)]

    def _fused(self, skips: list[Tensor]) -> list[Tensor]:
        maps = [skips[3]]
        for level, layer in zip((3, 2, 1), self.decoder.neck.fusion_stage.layers, strict=False):
            maps.insert(0, _fuse(layer, maps[0], skips[level] if level < 3 else None, skips[level - 1].shape[2:]))
        return maps


class DepthFoundation(Foundation):
    """With the head that gives relative depth."""

    has_head = True

    def with_depth(self, images: Tensor, patches: tuple[int, int]) -> tuple[list[Tensor], Tensor]:
        skips = self._skips(images, patches)
        maps = self._fused(skips)
        finest = _fuse(self.decoder.neck.fusion_stage.layers[3], maps[0], skips[0], [8 * count for count in patches])
        return maps, self.decoder.head([finest], *patches)[:, None]
