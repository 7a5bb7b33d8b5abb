"""Scoring the filtered output, as a robot gets it, against a depth topic or a LiDAR in the same recording."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..bags.recordings import Record, Recording
from ..bags.replay import Replay, Result
from ..datasets.labelled import Labels
from ..errors import InputError
from ..geometry.rectification import regridded
from ..geometry.rig import Camera
from ..geometry.sphere import Grid
from ..messages.conversion import CLOUD, IMAGE
from ..messages.decoding import depth_of, points_of, stamp_of
from ..messages.frames import BODY_FROM_OPTICAL, is_optical
from ..messages.pairing import BOTTOM, TOP, Pair, Pairer
from ..messages.transforms import TransformTree
from ..viz.pictures import error_overview
from .folders import WorstFrames
from .metrics import Scores, frame_figures
from .scans import ScanScores

RANGE_EDGES = (0, 1, 2, 3, 5, 8, 12, 20, np.inf)  # metres
_MAX_TRUTH_SKEW = 50_000_000  # nanoseconds


def project(points: np.ndarray, grid: Grid) -> np.ndarray:
    """N × 3 points in the camera's frame → the range of the nearest in each pixel, NaN elsewhere."""
    ranges = np.linalg.norm(points, axis=1)
    rows, columns = (np.rint(x).astype(int) for x in grid.pixel(points))
    seen = (rows >= 0) & (rows < grid.height) & (ranges > 0)
    depth = np.full((grid.height, grid.width), np.nan, np.float32)
    np.fmin.at(depth, (rows[seen], columns[seen] % grid.width), ranges[seen])
    return depth


def _likely_truth(recording: Recording) -> list[str]:
    """Depth images, or else clouds. The product's own outputs, recorded alongside, are no truth."""
    types = {name.lower(): topic.typename for name, topic in recording.topics.items() if "omnistereo" not in name}
    depth_images = [name for name, typename in types.items() if typename == IMAGE and "depth" in name]
    return depth_images or [name for name, typename in types.items() if typename == CLOUD]


class _ByRange:
    """Coverage and error in each band of true range."""

    def __init__(self) -> None:
        self._sums = np.zeros((4, len(RANGE_EDGES) - 1))
        self.labelled, self.answered, self._error, self._relative_error = self._sums

    def add(self, truth: np.ndarray, error: np.ndarray) -> None:
        """N of each; the error is NaN where no depth was given."""
        bands = np.digitize(truth, RANGE_EDGES) - 1
        answered = np.isfinite(error)
        error = np.nan_to_num(error)
        for total, weights in zip(self._sums, (None, answered, error, error / truth), strict=True):
            total += np.bincount(bands, weights, len(total))

    def rows(self) -> list[dict[str, float | None]]:
        return [
            {
                "from_m": nearest,
                "coverage": answered / labelled,
                "mae_m": error / answered if answered else None,
                "mare": relative_error / answered if answered else None,
            }
            for nearest, labelled, answered, error, relative_error in zip(
                RANGE_EDGES[:-1], *self._sums.tolist(), strict=True
            )
            if labelled
        ]


class Moment(NamedTuple):
    stamp: float  # seconds
    relative_error: float
    latency: float  # seconds


class BagEvaluation:
    def __init__(self, replay: Replay, truth: str | None):
        self.replay = replay
        self.topic = replay.recording.choose(truth, (IMAGE, CLOUD), "--truth", _likely_truth(replay.recording))
        self.worst = WorstFrames(4)
        self.timeline: list[Moment] = []
        self._scores = Scores()
        self._scans = ScanScores()
        self._by_range = _ByRange()
        self._tree = TransformTree()

    def _matched(self) -> Iterator[Pair]:
        """Each result (`bottom`) with the truth message nearest in time (`top`)."""
        pairer = Pairer[Any](_MAX_TRUTH_SKEW, depth=8)
        ready: list[Pair] = []

        def on_other(record: Record) -> None:
            message = record.message()
            if record.topic == self.topic:
                ready.extend(pairer.add(TOP, stamp_of(message), message))
            else:
                self._tree.add(message)

        for record in self.replay.recording.read(["/tf_static"]):
            on_other(record)
        for result in self.replay.results([self.topic, "/tf"], on_other):
            ready.extend(pairer.add(BOTTOM, result.pair.stamp, result))
            while ready:
                yield ready.pop(0)
        yield from ready + pairer.flush()

    def _truth(self, message: Any, result: Result) -> np.ndarray:
        frame = result.frame
        if hasattr(message, "encoding"):
            depth = depth_of(message)
            whole = replace(frame.rig, bottom=Camera()).grid(*depth.shape)
            return regridded(depth, whole, frame.grid, cv2.INTER_NEAREST)
        camera = self.replay.settings.frame_id or result.pair.bottom.header.frame_id
        matrix = self._tree.between(camera, message.header.frame_id)
        points = points_of(message) @ matrix[:3, :3].T + matrix[:3, 3]
        return project(points @ BODY_FROM_OPTICAL[:3, :3].T if is_optical(camera) else points, frame.grid)

    def _score(self, truth: np.ndarray, result: Result) -> None:
        frame = result.frame
        labels = Labels.from_depth(truth, frame.grid, frame.rig)
        figures = frame_figures(Labels(frame.depth, frame.disparity), labels, labels)
        self._scores.add(figures)
        self._scans.add(frame, truth)
        labelled = np.isfinite(truth)
        self._by_range.add(truth[labelled], np.abs(frame.depth - truth)[labelled])
        stamp = result.pair.stamp / 1e9
        error = figures["depth_mare"]
        self.timeline.append(Moment(stamp, error, result.seconds))
        self.worst.add(error, f"stamp {stamp:.3f}", partial(error_overview, frame.colour, frame.depth, truth))

    def run(self, limit: int | None = None) -> dict[str, Any]:
        """Scores the first `limit` pairs that have a truth."""
        for pair in islice(self._matched(), limit):
            self._score(self._truth(pair.top, pair.bottom), pair.bottom)
        if not self._by_range.labelled.any():
            raise InputError(f"no message on {self.topic} lies within 50 ms of a pair and within the camera's view")
        latency_ms = [1e3 * moment.latency for moment in self.timeline]
        return {
            "model": self.replay.processor.estimator.model,
            "iterations": self.replay.processor.estimator.iterations,
            "settings": asdict(self.replay.settings),
            "truth": self.topic,
            "scores": self._scores.means(),
            "scan": self._scans.shares(),
            "coverage": float(self._by_range.answered.sum() / self._by_range.labelled.sum()),
            "latency_ms": {"median": float(np.median(latency_ms)), "p99": float(np.quantile(latency_ms, 0.99))},
            "by_range": self._by_range.rows(),
        }
