from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from scenery import ALIGNED, BASELINE, assert_targets_found, range_error, targets_pair

from dfi_omnistereo_ros import Camera, DepthEstimator, Filters, Rig

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.mark.parametrize(("width", "flipped"), [(960, False), (3840, False), (2500, True)])
@pytest.mark.parametrize("crooked", [False, True])
def test_the_gpu_agrees_with_the_cpu(width, flipped, crooked):
    top, bottom, _ = targets_pair(rpy_deg=(3, -2, 70), top_at=(0.014, -0.01, BASELINE)) if crooked else targets_pair()
    pair = [cv2.resize(image, (width, width // 2)) for image in (top, bottom[::-1, ::-1] if flipped else bottom)]
    rig = replace(Rig(BASELINE), bottom=Camera(upside_down=flipped))
    gpu, cpu = DepthEstimator(rig, device="cuda")(*pair), DepthEstimator(rig, device="cpu", precision="fp32")(*pair)
    assert np.nanmedian(np.abs(gpu.depth / cpu.depth - 1)) < 0.003
    assert (np.isnan(gpu.depth) != np.isnan(cpu.depth)).mean() < 0.02
    assert np.abs(gpu.colour.astype(int) - cpu.colour).mean() < 0.6


def test_auto_warms_up_and_finds_the_targets(targets):
    estimator = DepthEstimator(Rig(BASELINE), "auto")
    estimator.warm_up()
    assert_targets_found(estimator(*targets[:2]).cloud(stride=2))


def test_frames_outlive_the_next_one_and_settings_stay_live(targets):
    estimator = DepthEstimator(ALIGNED)
    first, second = estimator(*targets[:2]), estimator(*(np.roll(image, 200, 1) for image in targets[:2]))
    assert range_error(first, targets[2]) < 0.015 and range_error(second, np.roll(targets[2], 200, 1)) < 0.015
    estimator.filters = Filters(max_range=2)
    assert np.nanmax(estimator(*targets[:2]).depth) <= 2


def test_nothing_waits_for_the_device_between_upload_and_result(targets):
    estimator = DepthEstimator(ALIGNED)
    estimator.warm_up(960)
    torch.cuda.set_sync_debug_mode("error")
    try:
        frame = estimator(*targets[:2])
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert range_error(frame, targets[2]) < 0.015


def test_compiled(targets):
    assert range_error(DepthEstimator(ALIGNED, compile=True)(*targets[:2]), targets[2]) < 0.015
