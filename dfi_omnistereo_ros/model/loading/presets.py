"""From a preset's name or a checkpoint's path to a network with trained weights."""

import logging
import time
from pathlib import Path

import torch

from ...errors import InputError
from ...files import PathLike
from ..families import SIZES
from ..network import StereoNetwork
from . import authors, checkpoint

WEIGHTS = Path(__file__).parents[2] / "weights"
REAL_TIME_SECONDS = 0.1
_PICKLE_SUFFIXES = (".pth", ".pt", ".ckpt")


def load_network(model: PathLike) -> StereoNetwork:
    if model == "helvipad":
        from .download import fetch_helvipad

        path = fetch_helvipad()
    else:
        path = WEIGHTS / f"{model}.safetensors" if model in SIZES else Path(model).expanduser()
    if not path.is_file():
        raise InputError(f"the model {model} is neither a checkpoint file nor one of {', '.join(SIZES)}")
    return authors.load(path) if path.suffix.lower() in _PICKLE_SUFFIXES else checkpoint.load(path)


def borrow_weights(network: StereoNetwork, model: PathLike) -> None:
    """Take over those tensors of a preset or checkpoint whose names and shapes agree with the network's."""
    path = Path(model).expanduser()
    if path.suffix.lower() in _PICKLE_SUFFIXES:
        authors.borrow_head(network, path)
    else:
        checkpoint.borrow(checkpoint.stored_tensors(network), checkpoint.stored_tensors(load_network(model)), model)


def load_for_inference(model: PathLike, device: torch.device, dtype: torch.dtype) -> tuple[str, StereoNetwork]:
    """Returns the model's name too. `auto` is `small` where that loads and runs in real time, which takes a GPU."""
    if model != "auto":
        return str(model), load_network(model).frozen(device, dtype)
    if device.type == "cuda":
        try:
            network = load_network("small").frozen(device, dtype)
            if (seconds := _seconds_per_frame(network, device)) < REAL_TIME_SECONDS:
                return "small", network
            reason = f"it takes {seconds * 1e3:.0f} ms here"
        except (InputError, torch.OutOfMemoryError) as error:
            reason = str(error)
        logging.getLogger(__name__).warning(f"using lite instead of small: {reason}")
    return load_for_inference("lite", device, dtype)


@torch.inference_mode()
def _seconds_per_frame(network: StereoNetwork, device: torch.device) -> float:
    image = torch.randint(256, (1, 3, 640, 1920), dtype=torch.uint8, device=device)
    for _ in range(3):  # the last run counts
        start = time.perf_counter()
        network(image, image, network.conventions.iterations).disparity.sum().item()
    return time.perf_counter() - start
