"""Timings within one process. All are milliseconds."""

import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch

from ...depth.estimator import DepthEstimator
from ...messages.conversion import Messages
from ...messages.decoding import rgb_of
from ...settings import Settings


def timings(jobs: dict[str, Callable[[], object]], repeats: int) -> dict[str, np.ndarray]:
    """The jobs take turns, so that all see the same machine. The first round only warms up."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
            times[name].append((time.perf_counter() - start) * 1e3)
    return {name: np.array(values[1:]) for name, values in times.items()}


def sgbm(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """OpenCV's semi-global matcher in its fastest mode, over our 128 pixels of search. Disparity only."""
    matcher = cv2.StereoSGBM.create(0, 128, 3, 216, 864, 1, 0, 10, 100, 2, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    left, right = (
        np.pad(cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE), ((0, 0), (128, 0), (0, 0)), "edge")
        for image in (bottom, top)
    )
    return np.rot90(matcher.compute(left, right)[:, 128:]) / np.float32(16)


def against_sgbm(estimator: DepthEstimator, top: np.ndarray, bottom: np.ndarray, repeats: int) -> dict[str, Any]:
    times = timings({"match_ms": lambda: estimator.match(top, bottom), "sgbm_ms": lambda: sgbm(top, bottom)}, repeats)
    return {name: float(np.median(values)) for name, values in times.items()}


def by_stage(estimator: DepthEstimator, top: np.ndarray, bottom: np.ndarray, repeats: int) -> dict[str, Any]:
    """On CUDA, rectification, network and filters are one graph, so only the whole frame is timed."""
    frame = estimator(top, bottom)
    messages = Messages(lambda _, **fields: SimpleNamespace(**fields), 0, "camera")
    inputs, settings = [messages.image(image) for image in (top, bottom)], Settings()
    cloud = messages.output("points", frame, settings)
    jobs: dict[str, Callable[[], object]] = {
        "frame": lambda: messages.output("points", estimator(*map(rgb_of, inputs)), settings),
        "decode": lambda: [rgb_of(message) for message in inputs],
        "watch": lambda: estimator.inspect(top, bottom),
        "cloud": lambda: messages.output("points", frame, settings),
        "message": lambda: cloud.data.tobytes(),
    }
    if estimator.device.type == "cpu":
        pair = estimator.rectify(top, bottom)
        jobs["align"] = lambda: estimator.rectify(top, bottom)
        jobs["network"] = lambda: estimator.match(*pair)
    times = timings(jobs, repeats)
    medians = {f"{name}_ms": float(np.median(values)) for name, values in times.items()}
    return {"rate_hz": 1e3 / medians["frame_ms"], "frame_p99_ms": float(np.quantile(times["frame"], 0.99)), **medians}
