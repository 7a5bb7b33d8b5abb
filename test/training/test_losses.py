import math

import numpy as np
import pytest
import torch
from scenery import targets_pair

from dfi_omnistereo_ros.geometry.sphere import Grid, disparity_from_range
from dfi_omnistereo_ros.training import losses
from dfi_omnistereo_ros.training.recipe import Recipe
from dfi_omnistereo_ros.training.samples import REFUSED, SKY

LABEL = torch.tensor([2.0, 2.0, 9.0])
VALID = torch.tensor([True, True, False])


def test_silog_worked_out_by_hand():
    estimate = LABEL * torch.tensor([math.e, 1, 7])
    assert losses.silog(estimate, LABEL, VALID) == pytest.approx((0.5 - 0.85 * 0.25) ** 0.5)


@pytest.mark.parametrize("valid", [VALID, VALID & False])
def test_silog_has_a_gradient_when_perfect_and_without_labels(valid):
    estimate = LABEL.clone().requires_grad_()
    losses.silog(estimate, LABEL, valid).backward()
    assert estimate.grad.isfinite().all()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, 0.125 + 2 * 0.9**15 + 1),
        ({"gamma": 1}, 0.125 + 2 + 1),
        ({"gamma": 1, "outlier_px": 1}, math.log(1.125 * 3 * 2)),
    ],
)
def test_the_sequence_loss_worked_out_by_hand(keys, expected):
    recipe = Recipe(size="lite", steps=1, **keys)
    assert losses.sequence_loss([LABEL + 0.5, LABEL + 2, LABEL - 1], LABEL, VALID, recipe) == pytest.approx(expected)


@pytest.mark.parametrize("cell", [4, 16])
def test_the_volume_loss_shares_a_label_between_its_two_levels(cell):
    label = torch.full((1, 32, 32), 5.25 * cell)
    logits = torch.zeros(1, 32 // cell, 32 // cell, 32, requires_grad=True)
    losses.volume_loss(logits, label, torch.ones_like(label)).backward()
    target = 1 / 32 - logits.grad.sum((0, 1, 2))
    torch.testing.assert_close(target, torch.eye(32)[5] * 0.75 + torch.eye(32)[6] * 0.25)


def test_confidence_rises_only_where_a_depth_is_right_and_may_be_given():
    label = torch.tensor([20.0, 20.0, SKY, 200.0, REFUSED, torch.nan])
    estimate = torch.tensor([20.3, 25.0, 0.0, 200.0, 20.0, 20.0])
    logits = torch.zeros(6, requires_grad=True)
    losses.confidence_loss(logits, estimate, label).backward()
    assert (-logits.grad).sign().tolist() == [1, -1, -1, -1, -1, 0]


def test_too_near_is_learnt_from_labels_beyond_the_search():
    logits = torch.zeros(5, requires_grad=True)
    losses.too_near_loss(logits, torch.tensor([20.0, SKY, 200.0, REFUSED, torch.nan])).backward()
    assert (-logits.grad).sign().tolist() == [-1, -1, 1, 0, 0]


def test_the_photometric_loss_is_least_at_the_true_disparity():
    top, bottom, depth = (torch.from_numpy(x[None, 24:104]) for x in targets_pair(256))
    elevations = torch.from_numpy(Grid(128, 256).elevations[24:104])
    true = disparity_from_range(depth, elevations, 0.2, xp=torch) * 128 / math.pi
    images = top.permute(0, 3, 1, 2) * 0.8, bottom.permute(0, 3, 1, 2)
    assert np.argmin([losses.photometric_loss(*images, true + off) for off in (-0.4, 0, 0.4)]) == 1
