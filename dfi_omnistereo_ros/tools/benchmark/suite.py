"""The whole benchmark, as rows of named figures."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import cv2
import torch

from ...depth.configuration import make_estimator
from ...settings import Settings
from ..demo import BASELINE, render_walk
from . import interfaces, stages


def rows(
    base: Settings, models: Sequence[str], widths: Sequence[int], chosen: Collection[str], frames: int
) -> Iterator[dict[str, Any]]:
    if "node" in chosen and not find_spec("rclpy"):
        logging.getLogger(__name__).warning("rclpy is not installed, so the node is left out")
        chosen = [name for name in chosen if name != "node"]
    views = render_walk(1, 1920)[0][:2]
    for model in models:
        settings = replace(base, baseline=BASELINE, model=model)
        estimator = make_estimator(settings)
        device = (
            torch.cuda.get_device_name(estimator.device)
            if estimator.device.type == "cuda"
            else f"{torch.get_num_threads()} threads"
        )
        timing = stages.against_sgbm(estimator, views[0][192:704], views[1][192:704], frames)
        yield {"model": model, "input": "1920x512", "device": device, "precision": str(estimator.dtype), **timing}
        for width in widths:
            top, bottom = (
                cv2.resize(view, (width, width // 2), interpolation=cv2.INTER_AREA if width < 1920 else cv2.INTER_CUBIC)
                for view in views
            )
            for name in chosen:
                if name == "python":
                    figures = stages.by_stage(estimator, top, bottom, frames)
                else:
                    figures = getattr(interfaces, name)(settings, top, bottom, frames)
                yield {"model": model, "input": f"{width}x{width // 2}", "interface": name, **figures}
