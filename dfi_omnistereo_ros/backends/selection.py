"""From the settings to a matcher."""

from ..files import PathLike
from ..model.loading.presets import load_for_inference
from .matcher import Matcher
from .runtime import choose_device, choose_dtype
from .torch_matcher import CudaMatcher, TorchMatcher


def open_matcher(
    model: PathLike = "lite",
    device: str = "auto",
    precision: str = "auto",
    backend: str = "auto",
    compile: bool = False,
) -> Matcher:
    """The arguments are the settings of the same names."""
    where = choose_device(device)
    dtype = choose_dtype(precision, where)
    name, network = load_for_inference(model, where, dtype)
    if where.type == "cuda":
        return CudaMatcher(network, name, compile)
    if precision == "auto":
        network.speed_up_on_cpu()
    return TorchMatcher(network, name)
