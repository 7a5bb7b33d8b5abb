"""From the settings to a matcher. What is left at `auto` is settled by trying it."""

import logging
import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from importlib.util import find_spec
from time import perf_counter

import torch

from ..errors import InputError
from ..files import PathLike
from ..model.loading.presets import load_network
from ..model.network import StereoNetwork
from .matcher import Matcher
from .probe import probe_pair
from .runtime import choose_device, choose_dtype, free_a_large_block
from .torch_matcher import CudaMatcher, TorchMatcher

BACKENDS = ("auto", "torch", "onnx", "tensorrt")
_USUAL_SIZE = (640, 1920)  # ±60° of a full panorama
_AGREEMENT_PX = 0.25  # median difference between back ends

log = logging.getLogger(__name__)


def open_matcher(
    model: PathLike = "lite",
    device: str = "auto",
    precision: str = "auto",
    backend: str = "auto",
    compile: bool = False,
) -> Matcher:
    """The arguments are the settings of the same names."""
    if backend not in BACKENDS:
        raise InputError(f"the backend must be {', '.join(BACKENDS[:-1])} or {BACKENDS[-1]}, not {backend!r}")
    if compile and backend not in ("auto", "torch"):
        raise InputError(f"compile has no effect on the backend {backend}")
    where = choose_device(device)
    choose_dtype(precision, where)  # a bad value is refused before any download
    if model == "auto":
        model = "lite"  # on a GPU too: `small` leaves more unknown, and needs a download
    network = load_network(model)
    build = partial(_build, model=str(model), device=where, precision=precision, compile=compile)
    names = _candidates(where) if backend == "auto" else [backend]
    if len(names) == 1:
        return build(names[0], network)
    return fastest({name: partial(build, name, deepcopy(network)) for name in names}, _USUAL_SIZE)


def _candidates(device: torch.device) -> list[str]:
    """On a CPU, ONNX Runtime takes several times as long as PyTorch, and seconds to prepare for each size."""
    if device.type == "cpu" or not all(map(find_spec, ("onnxruntime", "onnx", "onnxscript"))):
        return ["torch"]
    from .onnx_matcher import gpu_backends

    return ["torch", *gpu_backends()]


def _build(
    backend: str, network: StereoNetwork, model: str, device: torch.device, precision: str, compile: bool
) -> Matcher:
    dtype = choose_dtype(precision, device)
    if backend != "torch":
        from .onnx_matcher import OnnxMatcher

        if precision == "auto" and device.type == "cpu":
            dtype = torch.float32
        return OnnxMatcher(network, model, device, dtype, backend)
    if device.type == "cuda":
        return CudaMatcher(network.frozen(device, dtype), model, compile)
    free_a_large_block()
    return TorchMatcher(network.frozen_for_cpu(dtype, int8=precision == "auto"), model)


def fastest(candidates: Mapping[str, Callable[[], Matcher]], size: tuple[int, int]) -> Matcher:
    """The first candidate is the reference. Any other must start, and agree with it, to take part."""
    reference, *others = candidates
    best = candidates[reference]()
    best_seconds, expected = _trial(best, size)
    for name in others:
        try:
            matcher = candidates[name]()
            seconds, disparity = _trial(matcher, size)
            if not (difference := (disparity - expected).abs().median().item()) < _AGREEMENT_PX:
                raise InputError(f"it differs from {reference} by {difference:.2f} px")
        except Exception as error:  # each runtime has its own kinds
            log.warning(f"not using the backend {name}: {str(error).strip().splitlines()[0]}")
            continue
        if seconds < best_seconds:
            best = matcher
            best_seconds = seconds
    return best


def _trial(matcher: Matcher, size: tuple[int, int]) -> tuple[float, torch.Tensor]:
    """Seconds for one pair, once warm, and its disparity."""
    top, bottom = (image.to(matcher.device) for image in probe_pair(*size))
    elevation = torch.linspace(1, -1, size[0], device=matcher.device)
    seconds = math.inf
    for _ in range(3):
        start = perf_counter()
        disparity = matcher(top, bottom, matcher.conventions.iterations, elevation=elevation).disparity.cpu()
        seconds = min(seconds, perf_counter() - start)
    return seconds, disparity
