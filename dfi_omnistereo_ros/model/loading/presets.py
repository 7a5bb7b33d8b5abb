"""From a preset's name or a checkpoint's path to a network with trained weights."""

from pathlib import Path

from ...errors import InputError
from ...files import PathLike
from ..families import SIZES
from ..network import StereoNetwork
from . import authors, checkpoint
from .download import fetch_helvipad

WEIGHTS = Path(__file__).parents[2] / "weights"
_PICKLE_SUFFIXES = (".pth", ".pt", ".ckpt")


def load_network(model: PathLike) -> StereoNetwork:
    if model == "helvipad":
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
