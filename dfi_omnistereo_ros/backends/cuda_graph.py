"""A function of tensors, recorded once and replayed without Python."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor


class CudaGraph[Result]:
    """`inputs` become the graph's own buffers. Each call overwrites the last one's result."""

    def __init__(self, function: Callable[..., Result], inputs: Sequence[Tensor]):
        self._inputs = inputs
        self._device = inputs[0].device
        self._graph = torch.cuda.CUDAGraph()
        # cuBLAS keeps a workspace per stream. Graphs recorded on PyTorch's shared stream would share it too.
        self._stream = torch.cuda.Stream(self._device)
        with torch.cuda.device(self._device):
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                function(*inputs)  # cuDNN tunes itself here, which it cannot do while a graph is being recorded
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._result = function(*inputs)
            torch.cuda.current_stream().wait_stream(self._stream)

    def __call__(self, *inputs: Tensor) -> Result:
        with torch.cuda.device(self._device):
            for buffer, values in zip(self._inputs, inputs, strict=True):
                buffer.copy_(values, non_blocking=True)
            self._graph.replay()
        return self._result
