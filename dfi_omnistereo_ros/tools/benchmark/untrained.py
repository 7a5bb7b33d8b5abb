"""The presets with random weights. They take as long as trained ones, and need no download."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...model.families import SIZES, new_network
from ...model.loading import authors, checkpoint

_DINOV2_SMALL = {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518}


def write_untrained(preset: str, folder: Path) -> Path:
    if preset not in SIZES:
        raise InputError(f"only {', '.join(SIZES)} can have random weights, not {preset}")
    config, conventions = SIZES[preset]
    if preset == "helvipad":
        network = authors.untrained()
    else:
        if config.backbone:
            from ...model.foundation.pretrained import write_untrained_dinov2

            write_untrained_dinov2(_DINOV2_SMALL, folder / "backbone")
            config = replace(config, backbone=str(folder / "backbone"))
        network = new_network(config, conventions)
    path = folder / f"{preset}.safetensors"
    checkpoint.save(network, path, half=True)
    return path
