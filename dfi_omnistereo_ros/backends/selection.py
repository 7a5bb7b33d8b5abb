"""From the settings to a matcher."""

import torch

from ..files import PathLike
from ..model.loading.presets import load_for_inference
from ..model.quantized import int8_is_fast, quantize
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
    if precision == "auto" and dtype == torch.bfloat16 and network.config.family == "published" and int8_is_fast():
        quantize(network.update)
    return TorchMatcher(network, name)
