import pytest
import torch

from dfi_omnistereo_ros.model.photometric import Residuals, scaled_cues


def test_the_photometric_step_points_to_the_match():
    rows = torch.arange(64.0)[:, None].expand(1, 3, 64, 32)
    bottom, top = (128 + 60 * torch.sin((rows - shift) / 1.5) for shift in (0, 6.3))
    step = Residuals(torch.cat([bottom, top + 9]))(torch.full((1, 1, 16, 8), 6 / 4))[0, 2:-4, :, 0] / 3
    assert step.mean() == pytest.approx(0.3, abs=0.1)


def test_a_large_mismatch_on_a_blank_cell_stays_finite_in_float16():
    means = torch.tensor([[0.0], [0.0], [3000.0]])
    for half, exact in zip(scaled_cues(*means.half(), unit=8), scaled_cues(*means, unit=8), strict=True):
        torch.testing.assert_close(half.float(), exact, atol=0.02, rtol=0)
