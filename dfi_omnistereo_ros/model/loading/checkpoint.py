"""Our checkpoint format: safetensors, with the network's configuration and conventions as metadata."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from ...errors import InputError
from ...files import PathLike, atomic, validated
from ..config import Conventions, NetworkConfig
from ..families import FAMILIES, new_network
from ..foundation.encoder import FrozenEncoder
from ..network import StereoNetwork

FORMAT = "dfi-omnistereo"
FORMAT_VERSION = 3
# `transformers` renames attributes between releases, so files keep the model hub's names, which do not change.
_HUB_NAMES = {
    ".vit.": ".",
    "attention.q_proj": "attention.attention.query",
    "attention.k_proj": "attention.attention.key",
    "attention.v_proj": "attention.attention.value",
    "attention.o_proj": "attention.output.dense",
}


def stored_tensors(network: StereoNetwork) -> dict[str, Tensor]:
    """The tensors that a checkpoint holds, by their names in it. They share memory with the network."""
    from_the_hub = tuple(
        f"{name}."
        for name, module in network.named_modules()
        if isinstance(module, FrozenEncoder) and not module.stored
    )
    tensors = {}
    for name, tensor in network.state_dict().items():
        if name.endswith("num_batches_tracked") or name.startswith(from_the_hub):
            continue
        for attribute, stored in {**_HUB_NAMES, **network.stored_names}.items():
            name = name.replace(attribute, stored)
        tensors[name] = tensor
    return tensors


def fill(slots: Mapping[str, Tensor], tensors: Mapping[str, Tensor], source: object) -> None:
    """Copy `tensors` into `slots`. Any that is missing, misshapen, not finite or left over is an error."""
    for name, slot in slots.items():
        if not isinstance(tensor := tensors.get(name), Tensor):
            raise InputError(f"{source} lacks the tensor {name}")
        if tensor.shape != slot.shape:
            raise InputError(f"{source}: the tensor {name} has shape {tuple(tensor.shape)}, not {tuple(slot.shape)}")
        if not tensor.isfinite().all():
            raise InputError(f"{source}: the tensor {name} holds values that are not finite")
        slot.copy_(tensor)
    if extra := tensors.keys() - slots.keys():
        raise InputError(f"{source} holds the unknown tensor {min(extra)}")


def restore(network: StereoNetwork, tensors: dict[str, Tensor], version: int, source: object) -> None:
    """Fill the network with tensors that were stored under this format version."""
    fill(stored_tensors(network), network.upgraded(tensors, version), source)


def borrow(slots: Mapping[str, Tensor], tensors: Mapping[str, Tensor], source: object) -> None:
    """Copy those `tensors` whose names and shapes agree with a slot."""
    shared = {name: slot for name, slot in slots.items() if name in tensors and tensors[name].shape == slot.shape}
    if not shared:
        raise InputError(f"{source} shares no tensor with this network")
    fill(shared, {name: tensors[name] for name in shared}, source)


def save(network: StereoNetwork, path: PathLike, half: bool = False) -> None:
    """`half` stores matrices and kernels in 16 bits."""
    tensors = {
        name: tensor.to("cpu", torch.float16 if half and tensor.ndim > 1 else torch.float32).contiguous()
        for name, tensor in stored_tensors(network).items()
    }
    metadata = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "network": json.dumps({"family": network.config.family, **asdict(network.config)}),
        "conventions": json.dumps(asdict(network.conventions)),
    }
    with atomic(path) as scratch:
        save_file(tensors, scratch, metadata)
        scratch.chmod(0o644)


def _config(values: Any, version: int, source: Path) -> NetworkConfig:
    kinds = {kind.family: kind for kind in FAMILIES}
    family = str(values.pop("family", None)) if isinstance(values, dict) else None
    if family not in kinds:
        raise InputError(f"{source}: the network family {family} is unknown; this release has {', '.join(kinds)}")
    if version < 3:  # which stored the fields of all families together
        values = {field.name: values[field.name] for field in fields(kinds[family]) if field.name in values}
    return validated(kinds[family], values, source)


def load(path: Path) -> StereoNetwork:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise InputError(f"{path} is not a {FORMAT} checkpoint: its metadata names no such format")
            version = metadata.get("format_version", "")
            if version not in map(str, range(1, FORMAT_VERSION + 1)):
                raise InputError(
                    f"{path}: checkpoint format version {version} is unknown; this release reads 1 to {FORMAT_VERSION}"
                )
            config, conventions = (json.loads(metadata[key]) for key in ("network", "conventions"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (SafetensorError, OSError, KeyError, json.JSONDecodeError) as error:
        raise InputError(f"the checkpoint {path} is corrupt or unreadable: {error}") from error
    network = new_network(_config(config, int(version), path), validated(Conventions, conventions, path))
    restore(network, tensors, int(version), path)
    return network
