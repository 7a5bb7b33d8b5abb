from dataclasses import replace

import pytest
import torch
from seeded import DATA

from dfi_omnistereo_ros.backends.selection import open_matcher
from dfi_omnistereo_ros.backends.torch_matcher import TorchMatcher
from dfi_omnistereo_ros.images import read_image
from dfi_omnistereo_ros.model.families import new_network
from dfi_omnistereo_ros.model.loading.checkpoint import borrow, stored_tensors
from dfi_omnistereo_ros.model.loading.presets import load_network
from dfi_omnistereo_ros.model.onednn import has_fused_convolutions
from dfi_omnistereo_ros.tools.benchmark import room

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


@pytest.mark.skipif(not has_fused_convolutions(), reason="this processor runs the plain network")
@torch.inference_mode()
def test_the_borders_between_strips_leave_no_mark(monkeypatch):
    network = trained().frozen_for_cpu(torch.float32, int8=False)
    whole = network(*PAIR, 2).disparity
    monkeypatch.setattr("dfi_omnistereo_ros.model.fused.maps._STRIP_CELLS", 1000)  # the pair fits one usual strip
    assert (network(*PAIR, 2).disparity - whole).abs().mean() < 0.001


@pytest.mark.skipif(not has_fused_convolutions(), reason="this processor runs the plain network")
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.2, 0), (4, -400)], ids=["usual", "dim", "harsh"])
def test_8_bits_add_little_noise_and_no_bias(gain, offset):
    views = (room.view(768, (0, 0, height))[0][96:288] for height in (room.BASELINE, 0))
    pair = [torch.from_numpy(view * float(gain) + offset).clamp(0, 255).byte() for view in views]
    exact, rounded = (TorchMatcher(trained(int8=True).frozen_for_cpu(torch.float32, int8)) for int8 in (False, True))
    assert rounded.dtype == torch.int8
    difference = rounded(*pair, 2).disparity - exact(*pair, 2).disparity
    assert difference.median().abs() < 0.01
    assert difference.abs().median() < 0.04
    assert difference.abs().quantile(0.99) < 0.5


def test_older_checkpoints_do_not_run_in_8_bits():
    assert open_matcher(DATA / "version_2.safetensors", "cpu").dtype.is_floating_point


@torch.inference_mode()
def test_the_enlarged_pass_can_have_larger_patches(backbones):
    network = trained(backbone=str(backbones / "dinov2"), zoom=2, patch=32, zoomed_patch=64).eval()
    grids = []
    network.front.foundation.register_forward_pre_hook(lambda _, inputs: grids.append(inputs[1]))
    network(*(image[..., :64, :128] for image in PAIR), 1)
    assert grids == [(2, 6), (2, 5)]
