"""The foundation model: a DINOv2 encoder and a Depth Anything decoder, both from `transformers`."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..errors import InputError, missing_extra
from .config import NetworkConfig
from .layers import resize
from .transformer import ConvLinear, attention

with missing_extra("foundation"):
    import transformers
    from transformers.models.depth_anything import modeling_depth_anything as depth_anything

_PATCH = 14
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_NEW_DECODER: dict[str, Any] = {"neck_hidden_sizes": [16, 64, 96, 128], "fusion_hidden_size": 64}


transformers.AttentionInterface.register("omnistereo", attention)


def _pretrained(name: str) -> Any:
    """A plain DINOv2 or a whole Depth Anything, by hub name or folder. A cached copy needs no network."""
    transformers.logging.disable_progress_bar()

    def load(offline: bool) -> Any:
        config = transformers.AutoConfig.from_pretrained(name, local_files_only=offline)
        kinds: dict[str, Any] = {
            "dinov2": transformers.Dinov2Model,
            "depth_anything": transformers.DepthAnythingForDepthEstimation,
        }
        if config.model_type not in kinds:
            raise ValueError(f"it is a {config.model_type} model, not DINOv2 or Depth Anything")
        model, report = kinds[config.model_type].from_pretrained(
            name, local_files_only=offline, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"it lacks the tensor {min(report['missing_keys'])}")
        return model.float()

    try:
        try:
            return load(offline=True)
        except OSError:
            return load(offline=False)
    except Exception as error:  # the hub client raises many kinds
        raise InputError(f"cannot load the backbone {name}: {str(error).splitlines()[0]}") from error


def _fuse(layer: Any, x: Tensor, skip: Tensor | None, size: Sequence[int]) -> Tensor:
    """As `layer` does, with its 1 × 1 projection before the resize: the same result from a quarter of the work."""
    return resize(layer.projection(layer.residual_layer2(x if skip is None else x + layer.residual_layer1(skip))), size)


class Foundation(nn.Module):
    """The encoder is never trained. `decoder` is pretrained with Depth Anything, and new with plain DINOv2."""

    def __init__(self, config: NetworkConfig):
        super().__init__()
        self.wants_depth = config.family == "published"
        if config.backbone_config:
            model: Any = transformers.DepthAnythingForDepthEstimation(
                transformers.DepthAnythingConfig(**config.backbone_config)
            )
        else:
            model = _pretrained(str(config.backbone))
        if isinstance(model, transformers.Dinov2Model):
            sizes = transformers.DepthAnythingConfig(reassemble_hidden_size=model.config.hidden_size, **_NEW_DECODER)
            encoder, neck, head = (
                model,
                depth_anything.DepthAnythingNeck(sizes),
                depth_anything.DepthAnythingDepthEstimationHead(sizes),
            )
            nn.init.ones_(head.conv3.bias)  # or the last ReLU can start out dead
        else:
            encoder, neck, head = model.backbone, model.neck, model.head
        encoder.set_attn_implementation("omnistereo")
        for module in encoder.modules():
            module._forward_hooks.clear()  # they record hidden states, which we do not use and cannot trace
            if type(module) is nn.Linear:
                module.__class__ = ConvLinear
        blocks = len(encoder.encoder.layer)
        if blocks < -min(config.taps):
            raise InputError(f"the backbone {config.backbone} has {blocks} blocks, and {-min(config.taps)} are needed")
        self.taps = [tap % blocks for tap in config.taps]
        self.encoder: Any = encoder.requires_grad_(False)
        self.decoder: Any = nn.ModuleDict({"neck": neck, **({"head": head} if self.wants_depth else {})})
        self.width: int = neck.config.fusion_hidden_size
        self.mean: Tensor
        self.std: Tensor
        for name, values in (("mean", _MEAN), ("std", _STD)):
            self.register_buffer(name, torch.tensor(values)[:, None, None] * 255, persistent=False)

    def _positions(self, patches: tuple[int, int]) -> Tensor:
        """DINOv2 interpolates by scale factor, with an offset of 0.1; `transformers` does so by size, 3 px apart."""
        table = self.encoder.embeddings.position_embeddings
        side = round((table.shape[1] - 1) ** 0.5)
        if patches == (side, side):
            return table
        grid = table[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2).float()
        grid = F.interpolate(grid, scale_factor=[(count + 0.1) / side for count in patches], mode="bicubic")
        return torch.cat([table[:, :1], grid.flatten(2).transpose(1, 2).to(table.dtype)], dim=1)

    @torch.no_grad()
    def _tokens(self, images: Tensor, patches: tuple[int, int]) -> list[Tensor]:
        pixels = (resize(images.float(), [count * _PATCH for count in patches]) - self.mean) / self.std
        embeddings = self.encoder.embeddings
        x = torch.cat([embeddings.cls_token.expand(len(images), -1, -1), embeddings.patch_embeddings(pixels)], dim=1)
        x, tapped = x + self._positions(patches), []
        for index, layer in enumerate(self.encoder.encoder.layer[: max(self.taps) + 1]):
            x = layer(x)
            if index in self.taps:
                tapped.append(self.encoder.layernorm(x))
        return tapped

    def forward(self, images: Tensor, patches: tuple[int, int]) -> tuple[list[Tensor], Tensor | None]:
        """0..255 images, squeezed to a grid of `patches` → maps at 4, 2, 1 and 1/2 times it, and relative depth."""
        neck = self.decoder.neck
        reassembled = neck.reassemble_stage(self._tokens(images, patches), *patches)
        skips = [layer(x) for layer, x in zip(neck.convs, reassembled, strict=True)]
        maps = [skips[3]]
        for level, layer in zip((3, 2, 1), neck.fusion_stage.layers, strict=False):
            maps.insert(0, _fuse(layer, maps[0], skips[level] if level < 3 else None, skips[level - 1].shape[2:]))
        if not self.wants_depth:
            return maps, None
        finest = _fuse(neck.fusion_stage.layers[3], maps[0], skips[0], [8 * count for count in patches])
        return maps, self.decoder.head([finest], *patches)[:, None]
