from dataclasses import replace

import pytest
import torch
from seeded import DATA

from dfi_omnistereo_ros.images import read_image
from dfi_omnistereo_ros.model.families import new_network
from dfi_omnistereo_ros.model.loading.checkpoint import borrow, stored_tensors
from dfi_omnistereo_ros.model.loading.presets import load_network
from dfi_omnistereo_ros.model.onednn import has_fused_convolutions

PAIR = [torch.tensor(read_image(DATA / f"small_{name}.png")).permute(2, 0, 1)[None] for name in ("top", "bottom")]


def trained(**changes):
    torch.manual_seed(0)
    source = load_network(DATA / "version_2.safetensors")
    network = new_network(replace(source.config, **changes), source.conventions)
    borrow(stored_tensors(network), stored_tensors(source), "version 2")
    return network


@pytest.mark.parametrize(
    ("height", "width", "iterations", "dtype", "backbone", "tolerance"),
    [
        (160, 256, 2, torch.float32, False, 0.001),
        (37, 75, 4, torch.float32, False, 0.001),
        (64, 64, 1, torch.float32, True, 0.001),
        (160, 256, 2, torch.bfloat16, False, 0.1),
    ],
)
@torch.inference_mode()
def test_it_computes_what_the_plain_network_does(height, width, iterations, dtype, backbone, tolerance, request):
    if not has_fused_convolutions(dtype):
        pytest.skip("this processor runs the plain network")
    changes = {"backbone": str(request.getfixturevalue("backbones") / "dinov2"), "zoom": 2} if backbone else {}
    pair = [image[..., :height, :width] for image in PAIR]
    expected = trained(**changes).frozen(torch.device("cpu"), torch.float32)(*pair, iterations)
    network = trained(**changes).frozen_for_cpu(dtype, int8=False)
    assert network.fused
    for result, reference in zip(network(*pair, iterations)[:2], expected[:2], strict=True):
        assert (result - reference).abs().mean() < tolerance
