import pytest
import torch

from dfi_omnistereo_ros.model.config import LEVELS
from dfi_omnistereo_ros.model.volume import correlate


@pytest.mark.parametrize(("height", "groups", "direction"), [(8, 1, 1), (40, 4, -1), (96, 2, 1)])
def test_correlation_equals_its_definition(height, groups, direction):
    bottom, top = torch.randn(2, 2, 8, height, 3, generator=torch.Generator().manual_seed(0))
    padded = torch.nn.functional.pad(top, (0, 0, LEVELS, LEVELS))
    shifted = torch.stack([padded[:, :, LEVELS + direction * d :][:, :, :height] for d in range(LEVELS)], dim=-1)
    expected = (bottom[..., None] * shifted).unflatten(1, (groups, -1)).sum(2).movedim(1, -1)
    torch.testing.assert_close(correlate(bottom, top, groups, direction), expected)
