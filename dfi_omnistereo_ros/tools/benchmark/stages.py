"""Timings within one process. All are milliseconds."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

import cv2
import numpy as np
import torch

from ...depth.estimator import DepthEstimator
from ...depth.resampling import to_tensor
from ...evaluation.sgbm import sgbm

Pair = tuple[np.ndarray, np.ndarray]
Jobs = dict[str, Callable[[], object]]

SETTLING_FRAMES = 8  # the first frames find the alignment


def to_and_fro[Item](items: Sequence[Item]) -> Iterator[Item]:
    return cycle([*items, *items[-2:0:-1]])


def timings(jobs: Jobs, repeats: int) -> dict[str, np.ndarray]:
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


def medians(times: dict[str, np.ndarray]) -> dict[str, float]:
    return {f"{name}_ms": float(np.median(values)) for name, values in times.items()}


def output_band(pair: Pair, resolution: float) -> list[np.ndarray]:
    """What SGBM must match to give as much as `lite` does: ±60° of whole panoramas, at most 1920 columns wide."""
    width = round(min(pair[0].shape[1], 1920) * resolution)
    scaled = (cv2.resize(image, (width, width // 2), interpolation=cv2.INTER_AREA) for image in pair)
    return [image[width // 12 : -width // 12] for image in scaled]


def match(estimator: DepthEstimator, pair: Pair, repeats: int) -> dict[str, float]:
    """From arrays to arrays. On a GPU, `on_device` leaves out the copies there and back."""
    jobs: Jobs = {"sgbm": lambda: sgbm(*pair), "match": lambda: estimator.match(*pair)}
    if estimator.device.type == "cuda":
        top, bottom = (to_tensor(image, estimator.device) for image in pair)
        jobs["on_device"] = lambda: estimator.matcher(top, bottom, estimator.iterations)
    figures = medians(timings(jobs, repeats))
    return {**figures, "ratio": figures["match_ms"] / figures["sgbm_ms"]}


def whole_frames(estimator: DepthEstimator, pairs: Sequence[Pair], repeats: int) -> dict[str, float]:
    """From images to cloud and scan, while the rig drives to and fro."""
    upcoming = to_and_fro(pairs)
    for _ in range(SETTLING_FRAMES):
        frame = estimator(*next(upcoming))
    band = output_band(pairs[0], estimator.resolution)
    rectified = estimator.rectify(*next(upcoming))[:2]

    def depth() -> None:
        nonlocal frame
        frame = estimator(*next(upcoming))

    steps: Jobs = {"depth": depth, "scan": lambda: frame.scan, "cloud": lambda: frame.cloud(stride=2)}
    apart: Jobs = {"sgbm": lambda: sgbm(*band), "network": lambda: estimator.match(*rectified)}
    times = timings(apart | steps, repeats)
    times["frame"] = np.sum([times[name] for name in steps], axis=0)
    figures = medians(times)
    return {
        **figures,
        "frame_p99_ms": float(np.quantile(times["frame"], 0.99)),
        "ratio": figures["frame_ms"] / figures["sgbm_ms"],
    }
