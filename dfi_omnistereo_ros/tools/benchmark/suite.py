"""The whole benchmark, as rows of named figures."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import torch

from ...depth.configuration import make_estimator
from ...depth.estimator import DepthEstimator
from ...settings import Settings
from . import interfaces, room, stages
from .stages import Pair
from .untrained import write_untrained

Row = dict[str, Any]

_WIDTH = 1920
_MATCH_ROWS = slice(224, 736)
_POSES = 5
_IN_OWN_PROCESS = {"infer": interfaces.infer, "node": interfaces.node, "bag": interfaces.bag}


def rows(
    base: Settings,
    models: Sequence[str],
    widths: Sequence[int],
    chosen: Collection[str],
    frames: int,
    random_weights: bool = False,
) -> Iterator[Row]:
    if "node" in chosen and not find_spec("rclpy"):
        logging.getLogger(__name__).warning("rclpy is not installed, so the node is left out")
        chosen = [name for name in chosen if name != "node"]
    pairs = room.drive(_WIDTH, _POSES)
    for model in models:
        with TemporaryDirectory() as folder:
            weights = str(write_untrained(model, Path(folder))) if random_weights else model
            settings = replace(base, baseline=room.BASELINE, model=weights)
            if "match" in chosen:
                yield {"model": model, "input": "1920x512", "interface": "match", **_match(settings, frames)}
            for width in widths:
                scaled = [(_scaled(top, width), _scaled(bottom, width)) for top, bottom in pairs]
                for name in (name for name in chosen if name != "match"):
                    label = {"model": model, "input": f"{width}x{width // 2}", "interface": name}
                    yield label | _interface(name, settings, scaled, frames)


def _match(settings: Settings, frames: int) -> Row:
    estimator = make_estimator(settings)
    top, bottom = (room.view(_WIDTH, (0, 0, height))[0][_MATCH_ROWS] for height in (room.BASELINE, 0))
    return _described(estimator) | stages.match(estimator, (top, bottom), frames)


def _interface(name: str, settings: Settings, pairs: Sequence[Pair], frames: int) -> Row:
    if name == "python":
        return stages.whole_frames(make_estimator(settings), pairs, frames)
    return _IN_OWN_PROCESS[name](settings, pairs, frames)


def _described(estimator: DepthEstimator) -> Row:
    on_gpu = estimator.device.type == "cuda"
    return {
        "device": torch.cuda.get_device_name(estimator.device) if on_gpu else f"{torch.get_num_threads()} threads",
        "backend": estimator.matcher.backend,
        "precision": str(estimator.dtype).removeprefix("torch."),
    }


def _scaled(image: Any, width: int) -> Any:
    return cv2.resize(image, (width, width // 2), interpolation=cv2.INTER_AREA if width < _WIDTH else cv2.INTER_CUBIC)
