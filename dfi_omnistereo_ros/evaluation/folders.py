"""Scoring a network on labelled frames."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from ..datasets.labelled import LabelledSet
from ..errors import InputError
from ..geometry.rectification import regridded
from ..model.network import StereoNetwork
from ..viz.pictures import error_overview
from .dense import DensePredictor
from .metrics import Scores, frame_figures


class WorstFrames:
    """Pictures of the few frames with the largest error, worst first."""

    def __init__(self, count: int):
        self.count, self.items = count, list[tuple[float, str, np.ndarray]]()

    def offer(self, error: float, name: str, draw: Callable[[], np.ndarray]) -> None:
        if np.isfinite(error) and (len(self.items) < self.count or error > self.items[-1][0]):
            self.items = sorted([*self.items, (error, name, draw())], key=lambda item: -item[0])[: self.count]


class Validated(NamedTuple):
    criterion: str  # the figure by which the best checkpoint is chosen
    figures: dict[str, float]
    pictures: list[np.ndarray]


def spread(frames: LabelledSet, limit: int | None) -> list[int]:
    """At most `limit` indices, evenly over the set."""
    return np.linspace(0, len(frames) - 1, min(limit or len(frames), len(frames))).round().astype(int).tolist()


def evaluate(
    network: StereoNetwork, frames: LabelledSet, limit: int | None, iterations: int | None = None, pictures: int = 4
) -> tuple[dict[str, dict[str, float | None]], WorstFrames]:
    predict, scores, worst = DensePredictor(network, frames, iterations), Scores(), WorstFrames(pictures)
    for index in tqdm(spread(frames, limit), "evaluating", unit="frame", disable=None, leave=False):
        pair = frames[index]
        predicted, frame = predict(pair)
        figures = frame_figures(predicted, pair.labels, pair.dense)
        scores.add(figures, pair.scene_type)
        truth = regridded(pair.labels.depth, frames.rig.grid(*pair.bottom.shape[:2]), frame.grid, cv2.INTER_NEAREST)
        worst.offer(figures["depth_mare"], pair.name, partial(error_overview, frame.colour, frame.depth, truth))
    if scores.means()["overall"]["depth_mae"] is None:
        raise InputError("no frame to be scored has a label within the model's band")
    return scores.means(), worst


def validate(frames: LabelledSet, limit: int, network: StereoNetwork) -> Validated:
    scores, worst = evaluate(network, frames, limit, pictures=2)
    figures = {name: value for name, value in scores["overall"].items() if value is not None and name != "frames"}
    return Validated("depth_mae", figures, [picture for _, _, picture in worst.items])
