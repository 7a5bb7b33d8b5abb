import numpy as np
import pytest
import torch

from dfi_omnistereo_ros import DepthEstimator, Rig
from dfi_omnistereo_ros.backends import export
from dfi_omnistereo_ros.backends.probe import PROBE_DISPARITY, probe_pair
from dfi_omnistereo_ros.backends.selection import open_matcher
from dfi_omnistereo_ros.tools.benchmark import room


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_frames_equal_pytorchs_and_the_graph_is_exported_once(monkeypatch):
    rig = Rig(room.BASELINE, rotation_deg=(0, 0, 0))
    pair = [room.view(512, (0, 0, height))[0] for height in (room.BASELINE, 0)]
    expected = DepthEstimator(rig, device="cpu", precision="fp32")(*pair)
    first = DepthEstimator(rig, device="cpu", backend="onnx")(*pair)
    monkeypatch.setattr(export, "write_graph", lambda *_: pytest.fail("the graph was not kept"))
    second = DepthEstimator(rig, device="cpu", backend="onnx")(*pair)
    assert np.isfinite(first.depth).mean() > 0.5
    assert np.nanquantile(np.abs(first.depth / expected.depth - 1), 0.99) < 1e-3
    assert np.abs(first.confidence - expected.confidence).mean() < 1e-3
    np.testing.assert_array_equal(first.depth, second.depth)


def test_the_float16_graph_that_a_gpu_gets_finds_the_disparity():
    match = open_matcher("lite", "cpu", "fp16", "onnx")(*probe_pair(96, 128), 2)
    assert match.disparity.dtype == torch.float32
    assert (match.disparity - PROBE_DISPARITY).abs().median() < 0.2
