"""These operators are private to PyTorch, so a new release may change them."""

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
    added = codes(*expected.shape)
    layer = Int8Convolution(weight, bias, geometry, zero)
    torch.testing.assert_close(layer(x), expected, atol=1e-4, rtol=0)
    steps = expected * 255 / 8
    assert (layer.capped(x, 8.0) - steps.clamp(0, 255)).abs().max() < 0.51
    assert (layer.capped(x, 8.0, added.clone()) - (steps + added).clamp(0, 255)).abs().max() < 0.51
