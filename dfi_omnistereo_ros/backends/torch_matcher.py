"""The network in PyTorch, on the CPU or as a CUDA graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import torch
from torch import Tensor

from ..model.network import StereoNetwork
from ..model.prediction import Prediction
from .cuda_graph import CudaGraph
from .matcher import Match


def match_of(prediction: Prediction) -> Match:
    """With probabilities in place of logits."""
    too_near = None if prediction.too_near is None else prediction.too_near.float().sigmoid()
    return Match(prediction.disparity, prediction.confidence.float().sigmoid(), too_near)


def predict(
    network: StereoNetwork, iterations: int, cyclic: bool, top: Tensor, bottom: Tensor, elevation: Tensor | None = None
) -> Match:
    top, bottom = (image[None].permute(0, 3, 1, 2) for image in (top, bottom))
    batch = match_of(network(top, bottom, iterations, cyclic, None if elevation is None else elevation[None]))
    return Match(batch.disparity[0], batch.confidence[0], None if batch.too_near is None else batch.too_near[0])


class TorchMatcher:
    """Runs `network` as it is, on the device and in the number format of its weights."""

    backend = "torch"

    def __init__(self, network: StereoNetwork, model: str = ""):
        self.network = network
        self.model = model
        self.device = next(network.parameters()).device
        self.dtype = network.dtype
        self.config = network.config
        self.conventions = network.conventions

    @torch.inference_mode()
    def __call__(
        self, top: Tensor, bottom: Tensor, iterations: int, *, cyclic: bool = True, elevation: Tensor | None = None
    ) -> Match:
        return predict(self.network, iterations, cyclic, top, bottom, elevation)


class CudaMatcher(TorchMatcher):
    """Records the network once for each size, and replays it. A call does not wait for the device."""

    def __init__(self, network: StereoNetwork, model: str = "", compile: bool = False):
        super().__init__(network, model)
        self._predict = torch.compile(predict, dynamic=False) if compile else predict
        self._graph = lru_cache(2)(self._record)  # `match` and whole frames may take turns

    def _record(self, iterations: int, cyclic: bool, *shapes: tuple[torch.Size, torch.dtype]) -> CudaGraph[Match]:
        inputs = [torch.zeros(shape, dtype=dtype, device=self.device) for shape, dtype in shapes]
        with _tuned_convolutions(exact=self.dtype == torch.float32):
            return CudaGraph(partial(self._predict, self.network, iterations, cyclic), inputs)

    @torch.inference_mode()
    def __call__(
        self, top: Tensor, bottom: Tensor, iterations: int, *, cyclic: bool = True, elevation: Tensor | None = None
    ) -> Match:
        inputs = [top, bottom] if elevation is None else [top, bottom, elevation]
        graph = self._graph(iterations, cyclic, *((x.shape, x.dtype) for x in inputs))
        disparity, confidence, too_near = graph(*inputs)
        return Match(disparity.clone(), confidence.clone(), None if too_near is None else too_near.clone())


@contextmanager
def _tuned_convolutions(exact: bool) -> Iterator[None]:
    """A graph keeps the kernels that it was recorded with, so the process's own settings can be put back.

    Unless `exact`, float32 convolutions keep only 10 bits.
    """
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=not exact):
        yield
