"""`make gpu-check` runs these. They need no ROS, ray tracer or network, and so nothing from conftest.py."""

from dataclasses import replace
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
import torch
from seeded import DATA, seeded_state

from dfi_omnistereo_ros import Camera, DepthEstimator, Filters, Rig
from dfi_omnistereo_ros.geometry.rectification import regridded
from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.tools.benchmark import room

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

ALIGNED = Rig(room.BASELINE, rotation_deg=(0, 0, 0))
WIDTH = 1280


@pytest.fixture(scope="module")
def scene():
    """Top, bottom and true range."""
    return room.view(WIDTH, (0, 0, room.BASELINE))[0], *room.view(WIDTH, (0, 0, 0))


@pytest.fixture(scope="module")
def estimator():
    return DepthEstimator(ALIGNED, device="cuda", backend="torch")


def range_error(frame, truth):
    assert np.isfinite(frame.depth).mean() > 0.7
    return np.nanmedian(np.abs(frame.depth / regridded(truth, Grid(*truth.shape), frame.grid) - 1))


def assert_agree(gpu, cpu, tolerance):
    difference = np.nanmedian(np.abs(gpu.depth / cpu.depth - 1))
    print(f"the median range differs from the CPU's by {difference:.4%}")
    assert difference < tolerance
    assert (np.isnan(gpu.depth) != np.isnan(cpu.depth)).mean() < 0.02
    assert np.abs(gpu.colour.astype(int) - cpu.colour).mean() < 0.6


@pytest.mark.parametrize(
    ("width", "crooked", "flipped"), [(1280, False, False), (3840, True, False), (2500, True, True)]
)
def test_frames_agree_with_the_cpu(scene, width, crooked, flipped):
    top = room.view(WIDTH, (0.014, -0.01, room.BASELINE), (3, -2, 70))[0] if crooked else scene[0]
    pair = [cv2.resize(image, (width, width // 2)) for image in (top, scene[1][::-1, ::-1] if flipped else scene[1])]
    rig = replace(Rig(room.BASELINE), bottom=Camera(upside_down=flipped))
    gpu = DepthEstimator(rig, device="cuda", backend="torch")(*pair)
    assert_agree(gpu, DepthEstimator(rig, device="cpu", precision="fp32")(*pair), 0.003)


def test_float32_is_exact_and_leaves_the_settings_of_the_process_alone(scene):
    before = torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark
    gpu, cpu = (DepthEstimator(ALIGNED, device=name, precision="fp32", backend="torch") for name in ("cuda", "cpu"))
    assert_agree(gpu(*scene[:2]), cpu(*scene[:2]), 1e-5)
    assert (torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark) == before


@pytest.mark.skipif(not find_spec("transformers"), reason="transformers is not installed")
def test_the_published_network_agrees_with_the_authors_code(tmp_path):
    torch.save(seeded_state(), tmp_path / "seeded.pth")
    pair = [cv2.imread(str(DATA / f"small_{name}.png"), cv2.IMREAD_COLOR_RGB) for name in ("top", "bottom")]
    disparity = DepthEstimator(ALIGNED, tmp_path / "seeded.pth", device="cuda", backend="torch").match(*pair)
    difference = np.abs(disparity - np.load(DATA / "small_disparity.npz")["iters_22"]).mean()
    print(f"the disparity differs from the authors' by {difference:.3f} px")
    assert difference < 1


def test_auto_warms_up_and_gives_the_true_range(scene):
    estimator = DepthEstimator(Rig(room.BASELINE), "auto")
    estimator.warm_up(WIDTH)
    assert estimator.device.type == "cuda"
    assert range_error(estimator(*scene[:2]), scene[2]) < 0.015


def test_frames_outlive_the_next_one(estimator, scene):
    rolled = [np.roll(image, 200, 1) for image in scene]
    first = estimator(*scene[:2])
    second = estimator(*rolled[:2])
    assert range_error(first, scene[2]) < 0.015 and range_error(second, rolled[2]) < 0.015


def test_two_estimators_on_their_own_streams_do_not_disturb_each_other(estimator, scene):
    other = DepthEstimator(ALIGNED, device="cuda", backend="torch", filters=Filters(max_range=2))
    images = [torch.from_numpy(np.stack(pair)).cuda() for pair in (scene[:2], scene[1::-1])]
    jobs = list(zip((estimator.matcher, other.matcher), images, strict=True))
    expected = [matcher(*pair, 2).disparity for matcher, pair in jobs]
    streams = [torch.cuda.Stream() for _ in jobs]
    torch.cuda.synchronize()
    results = []
    for _ in range(20):
        for stream, (matcher, pair) in zip(streams, jobs, strict=True):
            with torch.cuda.stream(stream):
                results.append(matcher(*pair, 2).disparity)
    torch.cuda.synchronize()
    assert all(torch.equal(result, expected[index % 2]) for index, result in enumerate(results))


def test_nothing_waits_for_the_device_between_upload_and_result(scene):
    estimator = DepthEstimator(ALIGNED, backend="torch")
    estimator(*scene[:2])
    torch.cuda.set_sync_debug_mode("error")
    try:
        frame = estimator(*scene[:2])
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert range_error(frame, scene[2]) < 0.015


@pytest.mark.parametrize("backend", ["onnx", "tensorrt"])
def test_onnx_runtime_agrees_with_pytorch(estimator, scene, backend):
    pytest.importorskip("onnxruntime")
    from dfi_omnistereo_ros.backends.onnx_matcher import gpu_backends

    if backend not in gpu_backends():
        pytest.skip("onnxruntime-gpu is not installed")
    assert_agree(DepthEstimator(ALIGNED, device="cuda", backend=backend)(*scene[:2]), estimator(*scene[:2]), 0.003)


def test_compiled(scene):
    estimator = DepthEstimator(ALIGNED, compile=True, backend="torch")
    assert range_error(estimator(*scene[:2]), scene[2]) < 0.015
