"""The network as an ONNX graph of fixed size and iteration count."""

import logging
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError, missing_extra
from ..files import atomic
from ..geometry.sphere import Grid
from ..model.network import StereoNetwork
from .matcher import Match
from .probe import probe_pair
from .torch_matcher import match_of

with missing_extra("export"):
    import onnxruntime
    import onnxscript  # noqa: F401 (torch's exporter needs it)

_OPSET = 18  # TensorRT 10 reads up to 20
_TOLERANCE_PX = 0.01


class _Graph(nn.Module):
    def __init__(self, network: StereoNetwork, run: Callable[..., Match]):
        super().__init__()
        self.network = network
        self._run = run

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(output for output in self._run(*inputs) if output is not None)


def write_graph(
    network: StereoNetwork, run: Callable[..., Match], inputs: Mapping[str, Tensor], path: Path, iterations: int
) -> None:
    """Trace `run`, which calls `network`, on these inputs. The outputs are named like the fields of `Match`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False):
        program = torch.onnx.export(
            _Graph(network, run).eval(),
            tuple(example.clone() for example in inputs.values()),
            input_names=list(inputs),
            output_names=Match._fields,
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    facts = {**vars(network.conventions), "iterations": iterations}
    program.model.metadata_props.update({key: str(value) for key, value in facts.items()})
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of the machine that exported
    program.save(path, external_data=False)


def export(
    network: StereoNetwork,
    path: Path,
    height: int,
    width: int,
    iterations: int,
    band_deg: tuple[float, float] | None = None,
) -> float:
    """Writes the file only if ONNX Runtime agrees with PyTorch on it. Returns their mean difference in pixels."""
    network = network.frozen(torch.device("cpu"), torch.float32)
    elevation = torch.from_numpy(Grid(height, width, band_deg).elevations.T) if band_deg else None

    def run(top: Tensor, bottom: Tensor) -> Match:
        return match_of(network(top, bottom, iterations, elevation=elevation))

    images = [image.permute(2, 0, 1)[None].float().contiguous() for image in probe_pair(height, width)]
    inputs = dict(zip(("top", "bottom"), images, strict=True))
    with atomic(path) as scratch:
        write_graph(network, run, inputs, scratch, iterations)
        session = onnxruntime.InferenceSession(scratch, providers=["CPUExecutionProvider"])
        disparity = session.run(["disparity"], {name: image.numpy() for name, image in inputs.items()})[0]
        difference = float(np.abs(disparity - run(*images).disparity.numpy()).mean())
        if not difference < _TOLERANCE_PX:
            raise InputError(f"the exported graph differs from PyTorch by {difference:.3f} px, so it was not written")
    return difference
