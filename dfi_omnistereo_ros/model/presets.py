"""From a preset's name or a checkpoint's path to a network with trained weights."""

from pathlib import Path

from ..errors import InputError
from ..files import PathLike
from . import checkpoint
from .config import SIZES
from .network import StereoNetwork

WEIGHTS = Path(__file__).parent.parent / "weights"


def load_network(model: PathLike) -> StereoNetwork:
    if model == "helvipad":
        from .download import fetch_helvipad

        path = fetch_helvipad()
    else:
        path = WEIGHTS / f"{model}.safetensors" if model in SIZES else Path(model).expanduser()
    if not path.is_file():
        raise InputError(f"the model {model} is neither a checkpoint file nor one of {', '.join(SIZES)}")
    if path.suffix.lower() in (".pth", ".pt", ".ckpt"):
        from . import authors

        return authors.load(path)
    return checkpoint.load(path)
