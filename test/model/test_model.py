import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from scenery import ALIGNED, assert_targets_found, range_error

from dfi_omnistereo_ros import DepthEstimator, InputError
from dfi_omnistereo_ros.model.config import LEVELS, SIZES
from dfi_omnistereo_ros.model.loading import checkpoint
from dfi_omnistereo_ros.model.loading.presets import WEIGHTS, load_network
from dfi_omnistereo_ros.model.network import StereoNetwork
from dfi_omnistereo_ros.model.photometric import Residuals
from dfi_omnistereo_ros.model.propagation import DIRECTIONS, Offers
from dfi_omnistereo_ros.model.transformer import attention
from dfi_omnistereo_ros.model.volume import correlate
from dfi_omnistereo_ros.model.zoom import joined


@pytest.mark.parametrize(("height", "groups", "direction"), [(8, 1, 1), (40, 4, -1), (96, 2, 1)])
def test_correlation_equals_its_definition(height, groups, direction):
    bottom, top = torch.randn(2, 2, 8, height, 3, generator=torch.Generator().manual_seed(0))
    padded = torch.nn.functional.pad(top, (0, 0, LEVELS, LEVELS))
    shifted = torch.stack([padded[:, :, LEVELS + direction * d :][:, :, :height] for d in range(LEVELS)], dim=-1)
    expected = (bottom[..., None] * shifted).unflatten(1, (groups, -1)).sum(2).movedim(1, -1)
    torch.testing.assert_close(correlate(bottom, top, groups, direction), expected)


@pytest.mark.parametrize("sharpness", [1, 100])  # 100 overflows the short cut
def test_chunked_attention_equals_pytorchs(sharpness):
    query, key, value = torch.randn(3, 1, 2, 2100, 16, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.scaled_dot_product_attention(query * sharpness, key, value).transpose(1, 2)
    torch.testing.assert_close(attention(None, query * sharpness, key, value)[0], expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("plain", "close", "expected"),
    [
        ((10, 2), (20.6, 2), (10.3, 2)),  # as sure: the finer one
        ((10, 2), (20.6, -1), (10, 2)),  # less sure
        ((10, 2), (40, 3), (20, 1)),  # they disagree
        ((80, 0), (40, 5), (80, 0)),  # beyond the enlarged search
    ],
)
def test_two_scales_are_joined(plain, close, expected):
    passes = ([torch.full((1, side, side), float(x)) for x in pair] for side, pair in ((8, plain), (16, close)))
    for result, value in zip(joined(*passes, zoom=2, reach_px=55), expected, strict=True):
        torch.testing.assert_close(result, torch.full((1, 8, 8), float(value)))


def test_the_photometric_step_points_to_the_match():
    rows = torch.arange(64.0)[:, None].expand(1, 3, 64, 32)
    bottom, top = (128 + 60 * torch.sin((rows - shift) / 1.5) for shift in (0, 6.3))
    step = Residuals(torch.cat([bottom, top + 9]))(torch.full((1, 1, 16, 8), 6 / 4))[0, 2:-4, :, 0] / 3
    assert step.mean() == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_cells_are_offered_the_nearest_sure_disparity_in_each_direction(seed):
    disparity = torch.rand(1, 1, 40, 50, generator=torch.Generator().manual_seed(seed)) * 31
    sureness = torch.full_like(disparity, -4)
    sure = [(12, 25), (33, 25), (20, 0), (20, 26)]  # above, below, left and right of (20, 25)
    for row, column in [*sure, (2, 25), (20, 40)]:
        sureness[0, 0, row, column] = 9
    offers = Offers(disparity, sureness, torch.zeros(1, 40, 50, LEVELS))
    for direction, (row, column) in enumerate(sure):
        output = torch.full((1, 2 + DIRECTIONS, 40, 50), -30.0)
        output[:, 0], output[:, 2 + direction] = 0, 30
        moved = disparity + offers.decide(output)[0]
        assert abs(moved[0, 0, 20, 25] - disparity[0, 0, row, column]) < 1e-3


def test_a_version_1_checkpoint_computes_what_it_did():
    """The file and its output were written by the code of that version."""
    folder = Path(__file__).parents[1] / "data"
    expected = np.load(folder / "version_1.npz")
    estimator = DepthEstimator(ALIGNED, folder / "version_1.safetensors", device="cpu", precision="fp32")
    np.testing.assert_allclose(estimator.match(expected["top"], expected["bottom"]), expected["disparity"], atol=0.01)


@pytest.mark.parametrize(("preset", "megabytes"), [("lite", 5), ("small", 15)])
def test_shipped_weights(preset, megabytes):
    path = WEIGHTS / f"{preset}.safetensors"
    assert path.stat().st_size <= megabytes * 1e6
    with safe_open(path, "pt") as file:  # loading `small` would download its encoder
        stored = [json.loads(file.metadata()[key]) for key in ("network", "conventions")]
    assert stored == json.loads(json.dumps([asdict(part) for part in SIZES[preset]]))


def test_small_finds_the_targets(targets):
    from huggingface_hub import try_to_load_from_cache

    if not try_to_load_from_cache(SIZES["small"][0].backbone, "model.safetensors"):
        pytest.skip("DINOv2-S has not been downloaded")
    frame = DepthEstimator(ALIGNED, "small")(*targets[:2])
    assert range_error(frame, targets[2]) < 0.01
    assert_targets_found(frame.cloud(stride=2))


@pytest.mark.parametrize("preset", ["lite", "small", "helvipad"])
def test_each_preset_is_one_graph_and_exports(preset, authors_checkpoint, backbones, cli, tmp_path):
    model = {"lite": "lite", "small": tmp_path / "small.safetensors", "helvipad": authors_checkpoint}[preset]
    if preset == "small":
        config, conventions = SIZES["small"]
        checkpoint.save(StereoNetwork(replace(config, backbone=str(backbones / "dinov2")), conventions), model)
    network, image = load_network(model).frozen(torch.device("cpu"), torch.float32), torch.rand(1, 3, 64, 128) * 255
    traced = torch.compile(network, backend="eager", fullgraph=True, dynamic=False)
    torch.testing.assert_close(
        traced(image, image.flip(2), 2).disparity, network(image, image.flip(2), 2).disparity, atol=2e-3, rtol=0
    )
    code, text = cli(
        "export", "--model", model, "--width", 128, "--height", 64, "--iterations", 2, "--out", tmp_path / "a.onnx"
    )
    assert code == 0 and float(text.split("within ")[1].split()[0]) < 0.005
    (tmp_path / "a.onnx").unlink()


@pytest.mark.parametrize("size", ["small", "helvipad"])
@pytest.mark.parametrize("backbone", ["dinov2", "depth_anything"])
def test_backbones_load_from_a_folder_and_checkpoints_round_trip(backbones, size, backbone, tmp_path):
    config, conventions = SIZES[size]
    network = StereoNetwork(
        replace(config, backbone=str(backbones / backbone)), replace(conventions, labels="legacy")
    ).eval()
    checkpoint.save(network, tmp_path / "a.safetensors")
    loaded, image = load_network(tmp_path / "a.safetensors").eval(), torch.rand(1, 3, 64, 128) * 255
    assert loaded.conventions == network.conventions
    torch.testing.assert_close(loaded(image, image, 1).disparity, network(image, image, 1).disparity)
    with safe_open(backbones / backbone / "model.safetensors", "pt") as file:
        name = next(key for key in file.keys() if key.endswith("cls_token"))  # noqa: SIM118
        assert torch.equal(loaded.front.foundation.encoder.embeddings.cls_token, file.get_tensor(name))


@pytest.mark.parametrize(
    ("hidden", "layers", "neck", "fusion"),
    [(384, 12, [48, 96, 192, 384], 64), (768, 12, [96, 192, 384, 768], 128), (1024, 24, [256, 512, 1024, 1024], 256)],
    ids=["Small", "Base", "Large"],
)
def test_depth_anything_sizes(hidden, layers, neck, fusion, tmp_path):
    import transformers

    # The feed-forward layers are narrowed to keep the files small; no code of ours sees their width.
    encoder = {
        "model_type": "dinov2",
        "hidden_size": hidden,
        "num_hidden_layers": layers,
        "num_attention_heads": hidden // 64,
        "mlp_ratio": 1,
    }
    sizes = transformers.DepthAnythingConfig(
        backbone_config=encoder | {"image_size": 518},
        reassemble_hidden_size=hidden,
        neck_hidden_sizes=neck,
        fusion_hidden_size=fusion,
    )
    transformers.DepthAnythingForDepthEstimation(sizes).half().save_pretrained(tmp_path)
    network = StereoNetwork(replace(SIZES["helvipad"][0], backbone=str(tmp_path)), SIZES["helvipad"][1]).eval()
    (tmp_path / "model.safetensors").unlink()
    image = torch.rand(1, 3, 64, 128) * 255
    with torch.no_grad():
        assert network(image, image, 1).disparity.isfinite().all()
    assert network.front.foundation.taps[-1] == layers - 1


@pytest.mark.parametrize("damage", ["truncated", "foreign", "newer", "missing", "misshapen", "nan"])
def test_damaged_checkpoints_are_named(damage, tmp_path):
    path, name = tmp_path / "a.safetensors", "front.classify.weight"
    with safe_open(WEIGHTS / "lite.safetensors", "pt") as file:
        tensors, metadata = {key: file.get_tensor(key) for key in file.keys()}, file.metadata()  # noqa: SIM118
    weight = tensors.pop(name)
    tensors |= {"missing": {}, "misshapen": {name: weight[1:]}, "nan": {name: weight * np.nan}}.get(
        damage, {name: weight}
    )
    save_file(tensors, path, {"foreign": None, "newer": metadata | {"format_version": "9"}}.get(damage, metadata))
    if damage == "truncated":
        path.write_bytes(path.read_bytes()[:-1000])
    cause = {"truncated": "corrupt", "foreign": "not a dfi-omnistereo checkpoint", "newer": "version 9"}.get(
        damage, name
    )
    with pytest.raises(InputError, match=cause):
        DepthEstimator(ALIGNED, path)
