import pytest
import torch

from dfi_omnistereo_ros.model.column.config import ColumnConfig
from dfi_omnistereo_ros.model.column.network import ColumnNetwork
from dfi_omnistereo_ros.model.column.upsampling import Upsampling
from dfi_omnistereo_ros.model.config import Conventions


@pytest.fixture
def network():
    torch.manual_seed(0)
    return ColumnNetwork(ColumnConfig(), Conventions(2)).eval()


def test_the_top_row_depends_on_the_bottom_row_of_a_whole_column(network):
    images = (torch.rand(2, 1, 3, 640, 32) * 255).requires_grad_()
    network(*images, 1, cyclic=False).disparity[0, 0].sum().backward()
    assert images.grad[..., -1, :].abs().sum() > 0


def test_the_elevation_is_used_where_it_is_known(network):
    images = torch.rand(2, 1, 3, 64, 32) * 255
    unknown, level = (network(*images, 1, elevation=torch.full((1, 64), x)).confidence for x in (torch.nan, 0.0))
    assert unknown.isfinite().all() and not torch.equal(unknown, level)


@pytest.mark.parametrize(("logits", "expected"), [((-30, -30), 20), ((30, -30), 36), ((-30, 30), 8)])
def test_a_pixel_takes_its_own_the_nearest_or_the_farthest_surface(logits, expected):
    upsampling = Upsampling(1)
    upsampling.outputs.bias.data = torch.tensor([*logits, 0.0, 0.0]).repeat_interleave(16)
    cells = torch.tensor([[2.0, 5, 9], [3, 5, 6], [4, 5, 7]])[None, None]
    disparity, _ = upsampling(torch.zeros_like(cells), cells)
    torch.testing.assert_close(disparity[0, 4:8, 4:8], torch.full((4, 4), float(expected)))
