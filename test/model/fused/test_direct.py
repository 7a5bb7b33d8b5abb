import pytest
import torch
import torch.nn.functional as F

from dfi_omnistereo_ros.model.fused.direct import DirectConvolution
from dfi_omnistereo_ros.model.onednn import Geometry


def codes(channels, size):
    return torch.randint(256, (2, *size, channels), dtype=torch.uint8).permute(0, 3, 1, 2)


@pytest.mark.parametrize(
    ("shape", "geometry"),
    [
        ((32, 64, 1, 1), Geometry()),
        ((6, 32, 1, 1), Geometry()),
        ((16, 48, 3, 3), Geometry((2, 2), (1, 1))),
        ((48, 16, 8, 1), Geometry((8, 1))),
        ((16, 16, 3, 3), Geometry((1, 1), (4, 1), (4, 1))),
    ],
)
@pytest.mark.parametrize("zero", [0, 100])
def test_it_equals_pytorchs(shape, geometry, zero):
    torch.manual_seed(0)
    weight = torch.randn(shape) / 500
    bias = torch.randn(len(weight))
    x = codes(shape[1], (17, 13))
    expected = F.conv2d(x.float() - zero, weight, bias, *geometry)
    layer = DirectConvolution(weight, bias, geometry, zero)
    torch.testing.assert_close(layer(x), expected, atol=2e-3, rtol=0)
    steps = expected * 255 / 8
    assert (layer.capped(x, 8.0) - steps.clamp(0, 255)).abs().max() < 0.55
    if len(weight) >= 16:
        added = codes(len(weight), expected.shape[2:])
        assert (layer.capped(x, 8.0, added.clone()) - (steps + added).clamp(0, 255)).abs().max() < 0.55


def test_the_largest_sums_do_not_overflow():
    x = torch.full((1, 3, 3, 160), 255, dtype=torch.uint8).permute(0, 3, 1, 2)
    result = DirectConvolution(torch.ones(16, 160, 3, 3), None, Geometry(), zero=0)(x)
    torch.testing.assert_close(result, torch.full_like(result, 255 * 160 * 9), rtol=1e-3, atol=0)
