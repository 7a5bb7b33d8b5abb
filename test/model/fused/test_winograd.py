import pytest
import torch
import torch.nn.functional as F

from dfi_omnistereo_ros.model.fused.winograd import WinogradConvolution
from dfi_omnistereo_ros.model.onednn import Geometry

CASES = pytest.mark.parametrize(
    ("inputs", "outputs", "size", "dilation"),
    [(32, 32, (24, 52), (1, 1)), (48, 16, (1, 3), (1, 1)), (16, 48, (19, 29), (3, 2)), (128, 32, (5, 14), (8, 1))],
)


def codes(channels, size):
    return torch.randint(256, (2, *size, channels), dtype=torch.uint8).permute(0, 3, 1, 2)


def filters(inputs, outputs, dilation):
    torch.manual_seed(0)
    weight = torch.randn(outputs, inputs, 3, 3) / (3 * inputs**0.5)
    return weight, torch.randn(outputs), Geometry((1, 1), dilation, dilation)


@CASES
def test_in_float32_it_equals_pytorchs(inputs, outputs, size, dilation):
    weight, bias, geometry = filters(inputs, outputs, dilation)
    x = codes(inputs, size) / 128 - 1
    expected = F.conv2d(x, weight, bias, *geometry)
    added = codes(outputs, size) / 255
    layer = WinogradConvolution(weight, bias, geometry)
    close = {"atol": 5e-5, "rtol": 0}
    torch.testing.assert_close(layer(x), expected, **close)
    torch.testing.assert_close(layer.onto(added.clone(), x), (expected + added).relu(), **close)
    torch.testing.assert_close(layer.capped(x, 1.0), expected.clamp(0, 1), **close)


@CASES
def test_on_8_bit_maps_it_is_right_to_a_step(inputs, outputs, size, dilation):
    weight, bias, geometry = filters(inputs, outputs, dilation)
    x = codes(inputs, size)
    added = codes(outputs, size)
    expected = F.conv2d(x - 100.0, weight, bias * 32, *geometry)
    layer = WinogradConvolution(weight / 32, bias, geometry, zero=100)
    assert (layer(x) * 32 - expected).abs().max() < 1
    expected += added
    assert (layer.capped(x, 255 / 32, added) - expected.clamp(0, 255)).abs().max() < 1


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_brightest_patterns_do_not_overflow(sign):
    """Under equal weights, each of these drives some of a tile's points to their limit."""
    torch.manual_seed(0)
    stripes = torch.randint(2, (2, 256, 1)) * 2 - 1
    bright = stripes[0] * stripes[1].T > 0
    x = (bright.to(torch.uint8) * 255).expand(1, 128, -1, -1).contiguous(memory_format=torch.channels_last)
    weight = torch.full((16, 128, 3, 3), sign / (9 * 128))
    bias = torch.full((16,), 255.0 * (sign < 0))
    result = WinogradConvolution(weight, bias, Geometry((1, 1), (1, 1)), zero=0).capped(x, 255.0)
    assert (result - F.conv2d(x.float(), weight, bias, padding=1)).abs().max() < 1


def test_other_convolutions_are_left_to_onednn():
    usual = Geometry((1, 1), (1, 1))
    assert WinogradConvolution.suits(torch.empty(32, 48, 3, 3), usual)
    assert not WinogradConvolution.suits(torch.empty(32, 24, 3, 3), usual)
    assert not WinogradConvolution.suits(torch.empty(32, 32, 1, 1), Geometry())
    assert not WinogradConvolution.suits(torch.empty(32, 32, 3, 3), Geometry((2, 2), (1, 1)))
