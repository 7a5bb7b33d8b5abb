"""The file from which a killed run goes on: `resume.pt`."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError
from ..files import atomic, validated
from ..model.loading import checkpoint
from ..model.network import StereoNetwork
from .recipe import Recipe

_FREE_TO_CHANGE = ("workers", "compile", "validate_every", "save_every_seconds")  # between a run and its resumption


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best: float = math.inf  # the least validation error so far
    finished: bool = False


def _identity(recipe: Recipe) -> dict[str, object]:
    return {key: value for key, value in asdict(recipe).items() if key not in _FREE_TO_CHANGE}


def read_state(folder: Path, recipe: Recipe) -> dict[str, Any] | None:
    """What `folder` holds of a run of this recipe; None if no run has begun there."""
    path = folder / "resume.pt"
    if not path.exists():
        if any(folder.glob("*.safetensors")):
            raise InputError(f"{folder} holds weights but no resume.pt: choose another folder")
        return None
    try:
        state = torch.load(path, "cpu", weights_only=True)
        stored = state["recipe"]
    except Exception as error:  # a damaged archive raises many kinds
        raise InputError(f"cannot resume from {path}: it is corrupt") from error
    begun_with = _identity(validated(Recipe, stored, path))  # keys that are newer than the run take their defaults
    if changed := [key for key, value in _identity(recipe).items() if begun_with[key] != value]:
        raise InputError(f"{folder} holds a run with another '{changed[0]}': choose another folder")
    return state


def restore(state: dict[str, Any], network: StereoNetwork, optimizer: torch.optim.Optimizer, folder: Path) -> Progress:
    # Before the version was stored, only the recipe tells: `cache` came with checkpoint format 2.
    version = state.get("checkpoint_version", 2 if "cache" in state["recipe"]["data"] else 1)
    checkpoint.restore(network, state["network"], version, folder / "resume.pt")
    if version > 1 or _sizes(state["optimizer"]) == _sizes(optimizer.state_dict()):
        optimizer.load_state_dict(state["optimizer"])  # otherwise tensors were added, and the moments start anew
    return Progress(**state["progress"])


def _sizes(optimizer_state: dict[str, Any]) -> list[int]:
    return [len(group["params"]) for group in optimizer_state["param_groups"]]


def save_state(
    folder: Path, recipe: Recipe, network: StereoNetwork, optimizer: torch.optim.Optimizer, progress: Progress
) -> None:
    state = {
        "checkpoint_version": checkpoint.FORMAT_VERSION,
        "network": checkpoint.stored_tensors(network),
        "optimizer": optimizer.state_dict(),
        "recipe": _identity(recipe),
        "progress": asdict(progress),
    }
    with atomic(folder / "resume.pt") as scratch:
        torch.save(state, scratch)
