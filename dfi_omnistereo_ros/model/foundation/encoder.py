"""A frozen DINOv2 encoder, on its own or taken from a Depth Anything."""

from collections.abc import Sequence
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...errors import InputError
from ..layers import resize
from .transformer import ConvLinear

PATCH = 14  # pixels
_MEAN = (0.485, 0.456, 0.406)
_STD = (0.229, 0.224, 0.225)


def load_backbone(backbone: str) -> Any:
    """A DINOv2 or a Depth Anything, by hub name or folder."""
    from .hub import folder_of

    folder = folder_of(backbone)
    from . import pretrained  # last, so that a missing download is reported without the wait for this import

    return pretrained.load(folder)


class FrozenEncoder(nn.Module):
    """It is never trained, and a checkpoint holds its weights only if it is `stored`."""

    mean: Tensor
    std: Tensor

    def __init__(self, model: Any, taps: Sequence[int], stored: bool = False):
        """`taps` are the blocks whose output is wanted, in order; negative ones count from the end."""
        super().__init__()
        model = getattr(model, "backbone", model)  # Depth Anything's name for its encoder
        blocks = len(model.encoder.layer)
        needed = max(-min(taps), max(taps) + 1)
        if blocks < needed:
            raise InputError(f"the backbone has {blocks} blocks, and {needed} are needed")
        model.set_attn_implementation("omnistereo")
        for module in model.modules():
            module._forward_hooks.clear()  # they record hidden states, which we do not use and cannot trace
            if type(module) is nn.Linear:
                module.__class__ = ConvLinear
        self.vit: Any = model.requires_grad_(False)
        self.taps = [tap % blocks for tap in taps]
        self.stored = stored
        self.width: int = model.config.hidden_size
        for name, values in (("mean", _MEAN), ("std", _STD)):
            self.register_buffer(name, torch.tensor(values)[:, None, None] * 255, persistent=False)

    @classmethod
    def load(cls, backbone: str, taps: Sequence[int] = (-1,)) -> Self:
        """`backbone` is a hub name or a folder."""
        return cls(load_backbone(backbone), taps)

    def forward(self, images: Tensor, patches: tuple[int, int]) -> list[Tensor]:
        """B × 3 × H × W, 0..255, squeezed to a grid of `patches` → for each tap, B × width × that grid."""
        return [x[:, 1:].unflatten(1, patches).permute(0, 3, 1, 2) for x in self.tokens(images, patches)]

    @torch.no_grad()
    def tokens(self, images: Tensor, patches: tuple[int, int]) -> list[Tensor]:
        """For each tap, B × (1 + patches) × width, the class token first."""
        pixels = (resize(images.float(), [count * PATCH for count in patches]) - self.mean) / self.std
        embeddings = self.vit.embeddings
        x = torch.cat([embeddings.cls_token.expand(len(images), -1, -1), embeddings.patch_embeddings(pixels)], dim=1)
        x = x + self._positions(patches)
        tapped = []
        for index, layer in enumerate(self.vit.encoder.layer[: max(self.taps) + 1]):
            x = layer(x)
            if index in self.taps:
                tapped.append(self.vit.layernorm(x))
        return tapped

    def _positions(self, patches: tuple[int, int]) -> Tensor:
        """DINOv2 interpolates by scale factor, with an offset of 0.1; `transformers` does so by size, 3 px apart."""
        table = self.vit.embeddings.position_embeddings
        side = round((table.shape[1] - 1) ** 0.5)
        if patches == (side, side):
            return table
        grid = table[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2).float()
        grid = F.interpolate(grid, scale_factor=[(count + 0.1) / side for count in patches], mode="bicubic")
        return torch.cat([table[:, :1], grid.flatten(2).transpose(1, 2).to(table.dtype)], dim=1)
