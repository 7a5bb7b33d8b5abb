"""Against outputs of the authors' code (vita-epfl/DFI-OmniStereo at da54cac) with seeded weights."""

import numpy as np
import pytest
import torch
from scenery import ALIGNED, BASELINE
from seeded import DATA

from dfi_omnistereo_ros import DepthEstimator, Filters, InputError
from dfi_omnistereo_ros.geometry.sphere import disparity_from_range, range_from_disparity
from dfi_omnistereo_ros.images import read_image
from dfi_omnistereo_ros.model.loading import authors, checkpoint

PAIR = [read_image(DATA / f"small_{name}.png") for name in ("top", "bottom")]
REFERENCE = np.load(DATA / "small_disparity.npz")


@pytest.fixture(scope="module")
def exact(authors_checkpoint):
    return DepthEstimator(ALIGNED, authors_checkpoint, device="cpu", precision="fp32")


@pytest.mark.parametrize("iterations", [1, 22])
def test_float32_parity(exact, iterations):
    exact.iterations = iterations
    assert np.abs(exact.match(*PAIR) - REFERENCE[f"iters_{iterations}"]).mean() < 0.0005


def test_the_default_fast_path_stays_within_a_pixel(authors_checkpoint):
    assert np.abs(DepthEstimator(ALIGNED, authors_checkpoint).match(*PAIR) - REFERENCE["iters_22"]).mean() < 1


def test_our_format_keeps_the_authors_weights_whole(authors_checkpoint, tmp_path):
    checkpoint.save(authors.load(authors_checkpoint), tmp_path / "a.safetensors")
    estimator = DepthEstimator(ALIGNED, tmp_path / "a.safetensors", 1, "cpu", "fp32")
    (tmp_path / "a.safetensors").unlink()
    assert np.abs(estimator.match(*PAIR) - REFERENCE["iters_1"]).mean() < 0.0005


def test_the_upper_clamp_and_the_last_relu(authors_checkpoint):
    estimator = DepthEstimator(ALIGNED, authors_checkpoint, 1, "cpu", "fp32")
    estimator.matcher.network.update.head[2].bias += 1000
    assert estimator.match(*PAIR)[8:-8].max() == pytest.approx(23 / 0.1875)
    foundation = estimator.matcher.network.front.foundation
    foundation.decoder.head.conv3.bias -= 1e6
    assert not foundation.with_depth(torch.rand(1, 3, 28, 28) * 255, (2, 2))[1].any()


def test_legacy_weights_give_true_range_and_disparity_on_their_own_band(authors_checkpoint, targets):
    estimator = DepthEstimator(ALIGNED, authors_checkpoint, 1, resolution=0.5, filters=Filters(0, 0, 1000, 128))
    frame = estimator(*targets[:2])
    assert frame.elevation_deg == (-42, 54) and frame.depth.shape == (256, 960)
    learned, known = (
        np.radians(estimator.match(*(image[96:352] for image in targets[:2])) * 0.375),
        np.isfinite(frame.depth),
    )
    elevations = frame.grid.elevations
    assert known.mean() > 0.3
    np.testing.assert_allclose(
        frame.depth[known], range_from_disparity(learned, elevations, BASELINE, legacy=True)[known], rtol=1e-3
    )
    np.testing.assert_allclose(
        frame.disparity, np.degrees(disparity_from_range(frame.depth, elevations, BASELINE)), rtol=1e-4
    )


@pytest.mark.parametrize(
    "key",
    [
        "module.update_block.gru08.convr.bias",
        "module.depth_anything_extractor.core.core.pretrained.blocks.3.attn.qkv.weight",
    ],
)
def test_a_missing_or_misshapen_tensor_is_named(authors_checkpoint, tmp_path, key):
    state = torch.load(authors_checkpoint, weights_only=True)
    if "bias" in key:
        del state[key]
    else:
        state[key] = state[key][1:]
    torch.save(state, tmp_path / "a.pth")
    with pytest.raises(InputError, match=key):
        authors.load(tmp_path / "a.pth")
    (tmp_path / "a.pth").unlink()


def test_a_pickle_cannot_run_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"weight": Payload()}, tmp_path / "a.pth")
    with pytest.raises(InputError, match="more than plain tensors"):
        DepthEstimator(ALIGNED, tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()
