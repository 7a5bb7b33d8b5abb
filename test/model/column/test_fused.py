from copy import deepcopy

import pytest
import torch
from torch import nn

from dfi_omnistereo_ros.backends.probe import probe_pair
from dfi_omnistereo_ros.model.column.config import ColumnConfig
from dfi_omnistereo_ros.model.config import Conventions
from dfi_omnistereo_ros.model.families import new_network
from dfi_omnistereo_ros.model.fused.convolution import Coding
from dfi_omnistereo_ros.model.fused.features import PIXEL_VALUES, FusedStem
from dfi_omnistereo_ros.model.onednn import has_fused_convolutions

pytestmark = pytest.mark.skipif(not has_fused_convolutions(), reason="this processor runs the plain network")
CPU = torch.device("cpu")


def pair(height, width):
    return [image.permute(2, 0, 1)[None] for image in probe_pair(height, width)]


def seeded(**config):
    """With norms that have seen an image, and updates that move the disparity far."""
    torch.manual_seed(0)
    network = new_network(ColumnConfig(**config), Conventions(2))
    for update in network.updates:
        nn.init.normal_(update.change.weight, std=1.0)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network.train()(*pair(128, 256), 2)
    return network


@pytest.mark.parametrize(
    ("height", "width", "iterations", "cyclic", "backbone"),
    [(192, 160, 1, True, False), (37, 75, 2, False, False), (64, 96, 3, True, False), (64, 96, 2, True, True)],
)
@torch.inference_mode()
def test_in_float32_it_computes_what_the_plain_network_does(height, width, iterations, cyclic, backbone, request):
    network = seeded(backbone=str(request.getfixturevalue("backbones") / "dinov2")) if backbone else seeded()
    arguments = (*pair(height, width), iterations, cyclic, torch.linspace(1, -1, height)[None])
    expected = deepcopy(network).frozen(CPU, torch.float32)(*arguments)
    fused = network.frozen_for_cpu(torch.float32, int8=False)(*arguments)
    for result, reference in zip(fused[:3], expected[:3], strict=True):
        assert (result - reference).abs().quantile(0.99) < 0.005  # in a few cells, two peaks tie


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (255, 0, 90)])
@torch.inference_mode()
def test_in_8_bits_a_blank_wall_still_has_no_texture(colour):
    coding = Coding.spanning(torch.full((64,), -8.0), torch.full((64,), 8.0))
    wall = torch.tensor(colour, dtype=torch.uint8).expand(2, 32, 32, 3).contiguous().permute(0, 3, 1, 2)
    edges = FusedStem(seeded().features.stem, PIXEL_VALUES, coding)(wall)
    assert (edges[:, :32, 1:-1, 1:-1] == coding.zero).all()


@torch.inference_mode()
def test_in_8_bits_it_stays_close_to_the_plain_network():
    arguments = (*pair(128, 128), 2)
    network = seeded()
    for update in network.updates:
        update.change.weight.mul_(0.1)
    expected = deepcopy(network).frozen(CPU, torch.float32)(*arguments)
    fused = network.frozen_for_cpu(torch.float32, int8=True)(*arguments)
    assert network.dtype == torch.int8
    for result, reference in zip(fused[:3], expected[:3], strict=True):
        assert (result - reference).abs().median() < 0.3 * reference.std()  # random weights amplify any noise
