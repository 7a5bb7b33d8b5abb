from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from scenery import ALIGNED
from seeded import DATA

from dfi_omnistereo_ros import DepthEstimator, InputError
from dfi_omnistereo_ros.model.families import SIZES, new_network
from dfi_omnistereo_ros.model.loading import checkpoint
from dfi_omnistereo_ros.model.loading.presets import load_network


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_checkpoint_computes_what_it_did(version, tmp_path):
    """The files and their outputs were written by the code of those versions."""
    pair = np.load(DATA / "version_1.npz")
    expected = np.load(DATA / f"version_{version}.npz")["disparity"]
    checkpoint.save(load_network(DATA / f"version_{version}.safetensors"), tmp_path / "saved_anew.safetensors")
    for path in (DATA / f"version_{version}.safetensors", tmp_path / "saved_anew.safetensors"):
        estimator = DepthEstimator(ALIGNED, path, device="cpu", precision="fp32")
        np.testing.assert_allclose(estimator.match(pair["top"], pair["bottom"]), expected, atol=0.01)


@pytest.mark.parametrize("size", ["small", "helvipad"])
@pytest.mark.parametrize("backbone", ["dinov2", "depth_anything"])
def test_backbones_load_from_a_folder_and_checkpoints_round_trip(backbones, size, backbone, tmp_path):
    config, conventions = SIZES[size]
    network = new_network(
        replace(config, backbone=str(backbones / backbone)), replace(conventions, labels="legacy")
    ).eval()
    checkpoint.save(network, tmp_path / "a.safetensors")
    loaded = load_network(tmp_path / "a.safetensors").eval()
    image = torch.rand(1, 3, 64, 128) * 255
    assert loaded.conventions == network.conventions
    torch.testing.assert_close(loaded(image, image, 1).disparity, network(image, image, 1).disparity)
    with safe_open(tmp_path / "a.safetensors", "pt") as file:
        assert not any(name.endswith("cls_token") for name in file.keys())  # noqa: SIM118


@pytest.mark.parametrize("damage", ["truncated", "foreign", "newer", "family", "missing", "misshapen", "nan"])
def test_damaged_checkpoints_are_named(damage, tmp_path):
    path = tmp_path / "a.safetensors"
    name = "front.classify.weight"
    with safe_open(DATA / "version_2.safetensors", "pt") as file:
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        metadata = file.metadata()
    weight = tensors.pop(name)
    tensors |= {"missing": {}, "misshapen": {name: weight[1:]}, "nan": {name: weight * np.nan}}.get(
        damage, {name: weight}
    )
    metadata |= {"newer": {"format_version": "9"}, "family": {"network": '{"family": "x"}'}}.get(damage, {})
    save_file(tensors, path, None if damage == "foreign" else metadata)
    if damage == "truncated":
        path.write_bytes(path.read_bytes()[:-1000])
    cause = {
        "truncated": "corrupt",
        "foreign": "not a dfi-omnistereo checkpoint",
        "newer": "version 9",
        "family": "family x",
    }.get(damage, name)
    with pytest.raises(InputError, match=cause):
        DepthEstimator(ALIGNED, path)
