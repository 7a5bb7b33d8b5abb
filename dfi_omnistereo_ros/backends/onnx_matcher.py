"""The network in ONNX Runtime: on the CPU, on CUDA, or as a TensorRT engine."""

import hashlib
import logging
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError, missing_extra
from ..files import atomic
from ..model.cache import cache_folder, code_digest
from ..model.network import StereoNetwork
from .matcher import Match
from .torch_matcher import predict

with missing_extra("export"):
    import onnxruntime

_CPU = "CPUExecutionProvider"
_CUDA = "CUDAExecutionProvider"
_TENSORRT = "TensorrtExecutionProvider"
_GPU_PROVIDERS = {"onnx": _CUDA, "tensorrt": _TENSORRT}


def gpu_backends() -> list[str]:
    """Those that this build of ONNX Runtime has. Their libraries may still be missing."""
    return [name for name, provider in _GPU_PROVIDERS.items() if provider in onnxruntime.get_available_providers()]


class OnnxMatcher:
    """The first pair of each size exports a graph. That, and TensorRT's engine, are kept in the user's cache."""

    def __init__(self, network: StereoNetwork, model: str, device: torch.device, dtype: torch.dtype, backend: str):
        if backend == "tensorrt" and device.type != "cuda":
            raise InputError("the backend tensorrt needs a CUDA device")
        if device.type == "cuda" and backend not in gpu_backends():
            raise InputError(f"the backend {backend} needs {_GPU_PROVIDERS[backend]}: install onnxruntime-gpu")
        if dtype == torch.bfloat16:
            raise InputError(f"the backend {backend} computes in fp32 or fp16, not in bf16")
        self.model = model
        self.backend = backend
        self.device = device
        self.dtype = dtype
        self.config = network.config
        self.conventions = network.conventions
        self._network = network.frozen(torch.device("cpu"), dtype)
        self._folder = cache_folder() / "onnx" / _fingerprint(self._network)
        self._index = torch.empty(0, device=device).device.index or 0  # plain `cuda` names the current one
        self._session = lru_cache(2)(self._open)

    @torch.inference_mode()
    def __call__(
        self, top: Tensor, bottom: Tensor, iterations: int, *, cyclic: bool = True, elevation: Tensor | None = None
    ) -> Match:
        height, width = bottom.shape[:2]
        session = self._session(height, width, iterations, cyclic)
        if elevation is None:
            elevation = torch.full((height,), torch.nan, device=self.device)
        inputs = {"top": top.contiguous(), "bottom": bottom.contiguous(), "elevation": elevation.float().contiguous()}
        outputs = {entry.name: torch.empty(height, width, device=self.device) for entry in session.get_outputs()}
        binding = session.io_binding()
        for entry in session.get_inputs():
            binding.bind_input(entry.name, *self._memory_of(inputs[entry.name]))
        for name, output in outputs.items():
            binding.bind_output(name, *self._memory_of(output))
        if self.device.type == "cuda":
            torch.cuda.current_stream(self.device).synchronize()  # ONNX Runtime works on a stream of its own
        session.run_with_iobinding(binding)
        return Match(outputs["disparity"], outputs["confidence"], outputs.get("too_near"))

    def _memory_of(self, tensor: Tensor) -> tuple[Any, ...]:
        element = np.uint8 if tensor.dtype == torch.uint8 else np.float32
        return self.device.type, self._index, element, tuple(tensor.shape), tensor.data_ptr()

    def _open(self, height: int, width: int, iterations: int, cyclic: bool) -> Any:
        path = self._folder / f"{width}x{height}_{iterations}_{'cyclic' if cyclic else 'open'}.onnx"
        if not path.exists():
            logging.getLogger(__name__).warning(f"preparing {self.backend} for {width} x {height}; this is done once")
            self._export(path, height, width, iterations, cyclic)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the other stages need the cores
        providers = self._providers(path)
        session = onnxruntime.InferenceSession(path, options, providers)
        if (wanted := providers[0][0]) not in session.get_providers():  # it falls back without an error
            raise InputError(f"{wanted} did not start: check that its libraries are installed")
        return session

    def _export(self, path: Path, height: int, width: int, iterations: int, cyclic: bool) -> None:
        from .export import write_graph

        def run(top: Tensor, bottom: Tensor, elevation: Tensor) -> Match:
            # TensorRT takes 8-bit inputs, but can do nothing with them except cast.
            return predict(self._network, iterations, cyclic, top.to(self.dtype), bottom.to(self.dtype), elevation)

        image = torch.zeros(height, width, 3, dtype=torch.uint8)
        inputs = {"top": image, "bottom": image, "elevation": torch.zeros(height)}
        with atomic(path) as scratch:
            write_graph(self._network, run, inputs, scratch, iterations)

    def _providers(self, graph: Path) -> list[tuple[str, dict[str, Any]]]:
        if self.device.type == "cpu":
            return [(_CPU, {})]
        cuda = (_CUDA, {"device_id": self._index, "use_tf32": int(self.dtype != torch.float32)})
        if self.backend == "onnx":
            return [cuda]
        # Without trt_fp16_enable, TensorRT keeps the graph's own types, and so disparities stay in float32.
        # An engine serves only the versions and the GPU that it was built for.
        build = f"{onnxruntime.__version__}_{torch.cuda.get_device_name(self._index)}".replace(" ", "_")
        engines = graph.with_suffix("") / build
        engines.mkdir(parents=True, exist_ok=True)
        options = {"device_id": self._index, "trt_engine_cache_enable": True, "trt_engine_cache_path": str(engines)}
        return [(_TENSORRT, options), cuda]


def _fingerprint(network: StereoNetwork) -> str:
    """Of all that decides a graph: the weights, their configuration, and the code that is traced."""
    facts = (network.config, network.conventions, torch.__version__, code_digest("model"), code_digest("backends"))
    digest = hashlib.sha256(str(facts).encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.contiguous().numpy().tobytes())
    return digest.hexdigest()[:16]
