from dataclasses import replace

import pytest
import torch

from dfi_omnistereo_ros.model.families import SIZES, new_network
from dfi_omnistereo_ros.model.loading import checkpoint
from dfi_omnistereo_ros.model.loading.presets import load_network


@pytest.mark.parametrize("preset", ["lite", "small", "helvipad"])
def test_each_preset_is_one_graph_and_exports(preset, authors_checkpoint, backbones, cli, tmp_path):
    model = {"lite": "lite", "small": tmp_path / "small.safetensors", "helvipad": authors_checkpoint}[preset]
    if preset == "small":
        config, conventions = SIZES["small"]
        checkpoint.save(new_network(replace(config, backbone=str(backbones / "dinov2")), conventions), model)
    network = load_network(model).frozen(torch.device("cpu"), torch.float32)
    image = torch.rand(1, 3, 64, 128) * 255
    traced = torch.compile(network, backend="eager", fullgraph=True, dynamic=False)
    torch.testing.assert_close(
        traced(image, image.flip(2), 2).disparity, network(image, image.flip(2), 2).disparity, atol=2e-3, rtol=0
    )
    code, text = cli(
        "export", "--model", model, "--width", 128, "--height", 64, "--iterations", 2, "--out", tmp_path / "a.onnx"
    )
    assert code == 0 and float(text.split("within ")[1].split()[0]) < 0.005
    (tmp_path / "a.onnx").unlink()
