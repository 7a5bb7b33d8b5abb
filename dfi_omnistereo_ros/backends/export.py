"""The network as an ONNX graph of fixed size and iteration count."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError, missing_extra
from ..files import atomic
from ..model.network import StereoNetwork

with missing_extra("export"):
    import onnxruntime
    import onnxscript  # noqa: F401 (torch's exporter needs it)

_TOLERANCE_PX = 0.01


class _Graph(nn.Module):
    def __init__(self, network: StereoNetwork, iterations: int):
        super().__init__()
        self.network, self.iterations = network, iterations

    def forward(self, top: Tensor, bottom: Tensor) -> tuple[Tensor, Tensor]:
        prediction = self.network(top, bottom, self.iterations)
        return prediction.disparity, prediction.confidence.sigmoid()


def export(network: StereoNetwork, path: Path, height: int, width: int, iterations: int) -> float:
    """Writes the file only if ONNX Runtime agrees with PyTorch on it. Returns their mean difference in pixels."""
    graph = _Graph(network.frozen(torch.device("cpu"), torch.float32), iterations).eval()
    noise = torch.rand(1, 3, height // 4 + 4, width // 4, generator=torch.Generator().manual_seed(0))
    scene = nn.functional.interpolate(noise * 255, (height + 10, width), mode="bilinear").round()
    top, bottom = scene[:, :, :height].contiguous(), scene[:, :, 10:].contiguous()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with atomic(path) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        names = {"input_names": ["top", "bottom"], "output_names": ["disparity", "confidence"]}
        program = torch.onnx.export(graph, (top, bottom), opset_version=18, dynamo=True, verbose=False, **names)  # type: ignore[arg-type]
        assert program is not None
        program.model.metadata_props.update({key: str(value) for key, value in vars(network.conventions).items()})
        program.model.metadata_props["iterations"] = str(iterations)
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # stack traces, with the paths of the machine that exported
        program.save(scratch, external_data=False)
        session = onnxruntime.InferenceSession(scratch, providers=["CPUExecutionProvider"])
        disparity = session.run(["disparity"], {"top": top.numpy(), "bottom": bottom.numpy()})[0]
        difference = float(np.abs(disparity - graph(top, bottom)[0].numpy()).mean())
        if not difference < _TOLERANCE_PX:
            raise InputError(f"the exported graph differs from PyTorch by {difference:.3f} px, so it was not written")
    return difference
