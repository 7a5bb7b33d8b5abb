"""Scoring the filtered output, as a robot gets it, against a depth topic or a LiDAR in the same recording."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from ..bags.recordings import Record
from ..bags.replay import Replay, Result
from ..datasets.labelled import Labels
from ..errors import InputError
from ..geometry.rectification import regridded
from ..geometry.rig import Camera
from ..geometry.sphere import Grid, disparity_from_range
from ..messages.conversion import CLOUD, IMAGE
from ..messages.decoding import depth_of, points_of, stamp_of
from ..messages.pairing import BOTTOM, TOP, Pair, Pairer
from ..messages.transforms import TransformTree
from ..viz.pictures import error_overview
from .folders import WorstFrames
from .metrics import Scores, frame_figures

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


class BagEvaluation:
    def __init__(self, replay: Replay, truth: str | None):
        recording = replay.recording
        depth_images = [name for name, topic in recording.topics.items() if topic.typename == IMAGE and "depth" in name]
        clouds = [name for name, topic in recording.topics.items() if topic.typename == CLOUD]
        # The product's own outputs, recorded alongside, are no truth.
        words = [name.lower() for name in depth_images if "omnistereo" not in name] or [
            n.lower() for n in clouds if "omnistereo" not in n
        ]
        self.replay, self.topic = replay, recording.choose(truth, (IMAGE, CLOUD), "--truth", words)
        self.scores, self.worst, self._tree = Scores(), WorstFrames(4), TransformTree()
        self.timeline: list[tuple[float, float, float, float]] = []  # stamp, relative error, coverage, latency
        self._by_range = np.zeros((4, len(RANGE_EDGES) - 1))  # labelled, answered, sums of error and of relative error

    def _matched(self) -> Iterator[Pair]:
        """Each result (`bottom`) with the truth message nearest in time (`top`)."""
        pairer, ready = Pairer[Any](_MAX_TRUTH_SKEW, depth=8), list[Pair]()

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
        return project(points_of(message) @ matrix[:3, :3].T + matrix[:3, 3], frame.grid)

    def _score(self, truth: np.ndarray, result: Result) -> None:
        frame, labelled = result.frame, np.isfinite(truth)
        elevations = frame.grid.elevations * frame.rig.bottom.up
        predicted, labels = (
            Labels(depth, np.degrees(disparity_from_range(depth, elevations, frame.rig.baseline)))
            for depth in (frame.depth, truth)
        )
        figures = frame_figures(predicted, labels, labels)
        self.scores.add(figures)
        ranges, error = truth[labelled], np.abs(frame.depth - truth)[labelled]
        answered, bins = np.isfinite(error), np.digitize(ranges, RANGE_EDGES) - 1
        for total, weights in zip(
            self._by_range, (None, answered, np.nan_to_num(error), np.nan_to_num(error) / ranges), strict=True
        ):
            total += np.bincount(bins, weights, len(total))
        stamp = result.pair.stamp / 1e9
        self.timeline.append((stamp, figures["depth_mare"], answered.sum() / max(answered.size, 1), result.seconds))
        self.worst.offer(
            figures["depth_mare"], f"stamp {stamp:.3f}", partial(error_overview, frame.colour, frame.depth, truth)
        )

    def run(self) -> dict[str, Any]:
        for pair in self._matched():
            self._score(self._truth(pair.top, pair.bottom), pair.bottom)
        labelled, answered, _, _ = self._by_range
        if not labelled.any():
            raise InputError(f"no message on {self.topic} lies within 50 ms of a pair and within the camera's view")
        latency = np.array(self.timeline)[:, 3] * 1e3
        return {
            "truth": self.topic,
            "scores": self.scores.means(),
            "coverage": float(answered.sum() / labelled.sum()),
            "latency_ms": {"median": float(np.median(latency)), "p99": float(np.quantile(latency, 0.99))},
            "by_range": [
                {
                    "from_m": near,
                    "coverage": got / count,
                    "mae_m": error / got if got else None,
                    "mare": relative / got if got else None,
                }
                for near, count, got, error, relative in zip(RANGE_EDGES, *self._by_range.tolist(), strict=False)
                if count
            ],
        }
