import pytest
import torch

from dfi_omnistereo_ros.training.optimizer import Muon, schedule


def test_the_rate_warms_up_and_then_falls():
    assert [schedule(progress) for progress in (0, 0.01, 0.505, 1)] == pytest.approx([0.04, 1, 0.5, 0])


def test_muon_steps_equally_far_along_strong_and_weak_directions():
    weight = torch.nn.Parameter(torch.ones(16, 16))
    weight.grad = torch.logspace(0, -1, 16).diag()
    Muon([{"params": [weight], "orthogonal": True}], lr=0.1, weight_decay=0.5).step()
    step = (0.95 - weight.detach()) / (0.1 * 0.2 * 16**0.5)
    torch.testing.assert_close(step, torch.eye(16), atol=0.35, rtol=0)
