import cv2
import numpy as np
import pytest
import torch
from scenery import targets_pair

from dfi_omnistereo_ros.training.augment import augment, lowered, shrunk, zoomed
from dfi_omnistereo_ros.training.camera_faults import compressed
from dfi_omnistereo_ros.training.samples import Batch

CHOSEN = torch.arange(16) % 2 == 0


@pytest.fixture
def shifted_by_five():
    torch.manual_seed(0)
    bottom = torch.rand(16, 3, 64, 8)
    return torch.stack([bottom.roll(5, 2), bottom]), torch.full((16, 64, 8), 5.0)


def test_lowering_the_top_view_keeps_the_labels_true(shifted_by_five):
    views, label = lowered(*shifted_by_five, CHOSEN)
    assert len(label.unique()) > 2
    for top, bottom, disparity in zip(*views, label[:, 0, 0].long(), strict=True):
        assert torch.equal(top[:, disparity:], bottom[:, :-disparity])


def test_zooming_keeps_the_labels_true(shifted_by_five):
    views, label = zoomed(*shifted_by_five, CHOSEN)
    assert label[:, 0, 0].tolist() == [10, 5] * 8
    for top, bottom, disparity in zip(*views, label[:, 0, 0].long(), strict=True):
        torch.testing.assert_close(top[:, disparity + 4 : -4], bottom[:, 4 : -4 - disparity])


def test_shrinking_keeps_the_labels_and_elevations_true():
    bottom = torch.rand(16, 3, 64, 8)
    views = torch.stack([bottom.roll(6, 2), bottom])
    views, label, elevation = shrunk(views, torch.full((16, 64, 8), 6.0), torch.arange(64.0).expand(16, -1), CHOSEN)
    assert label[:, 0, 0].tolist() == [3, 6] * 8
    assert elevation[0].tolist() == [2 * row + 0.5 for row in range(32)] * 2
    for top, bottom in zip(*views[:, CHOSEN].unflatten(3, (2, 32)), strict=True):
        torch.testing.assert_close(top[:, :, 3:], bottom[:, :, :-3])


def test_after_all_faults_the_match_is_still_where_the_label_says():
    torch.manual_seed(0)
    bottom = torch.randint(256, (48, 64, 32, 3), dtype=torch.uint8)
    batch = Batch(bottom.roll(6, 1), bottom, torch.full((48, 64, 32), 6.0), torch.full((48, 64), torch.nan))
    top, bottom, label, _ = augment(batch, "cameras")
    offsets = []
    for views, disparity in zip(torch.stack([top, bottom], 1).float().mean(2).diff(dim=2), label, strict=True):
        if disparity.isfinite().all() and (views.std((1, 2)) > 10).all():  # neither blotted nor fogged
            products = [(views[0, shift : shift + 32] * views[1, :32]).mean() for shift in range(30)]
            offsets.append(np.argmax(products) - disparity[0, 0].item())
    assert len(offsets) > 20 and not any(offsets)


def test_compression_does_about_what_jpeg_does():
    image = targets_pair(256)[1][32:96]
    decoded = cv2.imdecode(cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 50])[1], 1)[..., ::-1]
    views = torch.from_numpy(image).permute(2, 0, 1)[None, None] / 255
    ours = (compressed(views, torch.ones(1, 1, 1, 1, 1)) - views).abs().mean() * 255
    assert ours == pytest.approx(np.abs(decoded.astype(int) - image).mean(), rel=0.3)
