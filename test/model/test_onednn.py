"""These operators are private to PyTorch, so a new release may change them."""

import os
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F

from dfi_omnistereo_ros.model import onednn
from dfi_omnistereo_ros.model.onednn import FloatConvolution, Geometry, Int8Convolution

pytestmark = pytest.mark.skipif(not onednn.has_fused_convolutions(), reason="they are not used on this processor")
GEOMETRIES = [Geometry(), Geometry((2, 2), (1, 1)), Geometry((1, 1), (4, 1), (4, 1))]


def codes(*shape):
    return torch.randint(256, shape, dtype=torch.uint8).contiguous(memory_format=torch.channels_last)


def test_the_processor_can_be_asked():
    assert {onednn.has_bfloat16(), onednn.has_vnni()} <= {True, False}


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_float_convolutions_equal_pytorchs(geometry):
    torch.manual_seed(0)
    weight = torch.randn(16, 8, 3, 3)
    bias = torch.randn(16)
    x = codes(1, 8, 12, 10) / 255
    expected = F.conv2d(x, weight, bias, *geometry)
    added = torch.rand_like(expected)
    layer = FloatConvolution(weight, bias, geometry)
    torch.testing.assert_close(layer(x), expected)
    torch.testing.assert_close(layer.capped(x, 3.0), expected.clamp(0, 3))
    torch.testing.assert_close(layer.capped(x, 3.0, added.clone()), (expected + added).clamp(0, 3))


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("zero", [0, 100])
def test_8_bit_convolutions_are_exact_on_weights_that_need_no_rounding(geometry, zero):
    torch.manual_seed(0)
    weight = torch.randint(-1, 2, (16, 8, 3, 3)) / 200  # the largest products that there can be
    bias = torch.randn(16)
    x = codes(1, 8, 12, 10)
    expected = F.conv2d(x.float() - zero, weight, bias, *geometry)
    torch.testing.assert_close(Int8Convolution(weight, bias, geometry, zero)(x), expected, atol=1e-4, rtol=0)


def test_8_bit_sums_do_not_saturate_where_onednn_is_held_to_avx2():
    """A processor with VNNI then computes as one without, though PyTorch still reports it."""
    code = f"""
import torch
from {onednn.__name__} import Geometry, Int8Convolution
x = torch.full((1, 8, 8, 12), 255, dtype=torch.uint8).permute(0, 3, 1, 2)
print(Int8Convolution(torch.ones(32, 12, 4, 1), None, Geometry((4, 1)))(x).min().item())
"""
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"})
    assert float(output) == pytest.approx(255 * 48)
