"""Models from `transformers`. Importing it takes seconds, so only a network with a backbone imports this file."""

from pathlib import Path
from typing import Any

from torch import nn

from ...errors import InputError, missing_extra
from .transformer import attention

with missing_extra("foundation"):
    import transformers
    from transformers.models.depth_anything import modeling_depth_anything as depth_anything

_NEW_DECODER: dict[str, Any] = {"neck_hidden_sizes": [16, 64, 96, 128], "fusion_hidden_size": 64}

transformers.AttentionInterface.register("omnistereo", attention)


def load(folder: Path) -> Any:
    """A plain DINOv2 or a whole Depth Anything."""
    transformers.logging.disable_progress_bar()
    kinds: dict[str, Any] = {
        "dinov2": transformers.Dinov2Model,
        "depth_anything": transformers.DepthAnythingForDepthEstimation,
    }
    try:
        kind = transformers.AutoConfig.from_pretrained(folder, local_files_only=True).model_type
        if kind not in kinds:
            raise ValueError(f"it is a {kind} model, not DINOv2 or Depth Anything")
        model, report = kinds[kind].from_pretrained(folder, local_files_only=True, output_loading_info=True)
        if report["missing_keys"]:
            raise ValueError(f"it lacks the tensor {min(report['missing_keys'])}")
    except Exception as error:  # `transformers` raises many kinds
        raise InputError(f"cannot load the backbone {folder}: {str(error).splitlines()[0]}") from error
    return model.float()


def untrained(config: dict[str, Any]) -> Any:
    """A whole Depth Anything with random weights."""
    return transformers.DepthAnythingForDepthEstimation(transformers.DepthAnythingConfig(**config))


def write_untrained_dinov2(config: dict[str, Any], folder: Path) -> None:
    transformers.logging.disable_progress_bar()
    transformers.Dinov2Model(transformers.Dinov2Config(**config)).save_pretrained(folder)


def decoder_of(model: Any) -> tuple[Any, Any]:
    """The neck and the head: Depth Anything's own, or new ones for a plain DINOv2."""
    if not isinstance(model, transformers.Dinov2Model):
        return model.neck, model.head
    sizes = transformers.DepthAnythingConfig(reassemble_hidden_size=model.config.hidden_size, **_NEW_DECODER)
    neck = depth_anything.DepthAnythingNeck(sizes)
    head = depth_anything.DepthAnythingDepthEstimationHead(sizes)
    nn.init.ones_(head.conv3.bias)  # or the last ReLU can start out dead
    return neck, head
