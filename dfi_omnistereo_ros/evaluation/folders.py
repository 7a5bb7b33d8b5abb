"""Scoring a network on panoramas with depth labels."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from ..backends.torch_matcher import TorchMatcher
from ..datasets.labelled import LabelledSet, spread
from ..errors import InputError
from ..geometry.rectification import regridded
from ..model.network import StereoNetwork
from ..viz.pictures import error_overview
from .dense import DensePredictor
from .metrics import Scores, frame_figures


class WorstFrames:
    """Pictures of the few frames with the largest error, worst first."""

    def __init__(self, count: int):
        self.count = count
        self.items: list[tuple[float, str, np.ndarray]] = []

    def add(self, error: float, name: str, draw: Callable[[], np.ndarray]) -> None:
        """`draw` is called only if the frame is among the worst."""
        if np.isfinite(error) and (len(self.items) < self.count or error > self.items[-1][0]):
            self.items = sorted([*self.items, (error, name, draw())], key=lambda item: -item[0])[: self.count]


class Validated(NamedTuple):
    criterion: str  # the figure by which the best checkpoint is chosen
    figures: dict[str, float]
    pictures: list[np.ndarray]


def evaluate(
    predict: DensePredictor, limit: int | None, pictures: int = 4
) -> tuple[dict[str, dict[str, float | None]], WorstFrames]:
    frames = predict.frames
    scores = Scores()
    worst = WorstFrames(pictures)
    for index in tqdm(spread(frames, limit), "evaluating", unit="frame", disable=None, leave=False):
        pair = frames[index]
        predicted, frame = predict(pair)
        figures = frame_figures(predicted, pair.labels, pair.dense)
        scores.add(figures, pair.scene_type)
        truth = regridded(pair.labels.depth, frames.rig.grid(*pair.bottom.shape[:2]), frame.grid, cv2.INTER_NEAREST)
        worst.add(figures["depth_mare"], pair.name, partial(error_overview, frame.colour, frame.depth, truth))
    if scores.means()["overall"]["depth_mae"] is None:
        raise InputError("no frame to be scored has a label within the model's band")
    return scores.means(), worst


def validate(frames: LabelledSet, limit: int, network: StereoNetwork) -> Validated:
    scores, worst = evaluate(DensePredictor(TorchMatcher(network), frames), limit, pictures=2)
    figures = {name: value for name, value in scores["overall"].items() if value is not None and name != "frames"}
    return Validated("depth_mae", figures, [picture for _, _, picture in worst.items])
