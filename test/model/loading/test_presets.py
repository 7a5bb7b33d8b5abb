import json
from dataclasses import asdict

import pytest
from safetensors import safe_open
from scenery import ALIGNED, assert_targets_found, range_error

from dfi_omnistereo_ros import DepthEstimator
from dfi_omnistereo_ros.model.families import SIZES
from dfi_omnistereo_ros.model.loading.presets import WEIGHTS


@pytest.mark.parametrize(("preset", "megabytes"), [("lite", 5), ("small", 15)])
def test_shipped_weights(preset, megabytes):
    path = WEIGHTS / f"{preset}.safetensors"
    assert path.stat().st_size <= megabytes * 1e6
    with safe_open(path, "pt") as file:  # loading `small` would download its encoder
        stored = [json.loads(file.metadata()[key]) for key in ("network", "conventions")]
    config, conventions = json.loads(json.dumps([asdict(part) for part in SIZES[preset]]))
    assert stored[0].items() >= {"family": SIZES[preset][0].family, **config}.items()
    assert stored[1] == conventions


def test_small_finds_the_targets(targets):
    from huggingface_hub import try_to_load_from_cache

    if not try_to_load_from_cache(SIZES["small"][0].backbone, "model.safetensors"):
        pytest.skip("DINOv2-S has not been downloaded")
    frame = DepthEstimator(ALIGNED, "small")(*targets[:2])
    assert range_error(frame, targets[2]) < 0.01
    assert_targets_found(frame.cloud(stride=2))
