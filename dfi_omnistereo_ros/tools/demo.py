"""The demo: a few steps of a rendered walk, seen by a misaligned rig."""

import time
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import trange

from ..depth.cloud import POINT
from ..depth.configuration import make_estimator
from ..files import into_folder
from ..geometry.rectification import regridded
from ..geometry.sphere import Grid
from ..images import write_image
from ..settings import Settings
from ..simulation.walk import Walk
from ..viz.pictures import overview
from ..viz.ply import write_ply

BASELINE = 0.2
_MISALIGNMENT_DEG = (1.5, -2.0, 4.0)
_STEP = 0.12  # metres
_PATIENCE_SECONDS = 60.0


class Shot(NamedTuple):
    top: np.ndarray
    bottom: np.ndarray
    truth: np.ndarray


class Outcome(NamedTuple):
    depths: list[np.ndarray]
    cloud: np.ndarray  # of the last shot
    band_deg: tuple[float, float]
    rate: float
    source: str


def render_walk(frames: int, width: int) -> list[Shot]:
    walk = Walk(width // 2 * 2, BASELINE, _MISALIGNMENT_DEG)
    return [
        Shot(walk.view(i * _STEP, top=True)[0], *walk.view(i * _STEP, top=False))
        for i in trange(frames, desc="rendering", disable=None)
    ]


def _there_and_back(shots: list[Shot]) -> list[tuple[object, object]]:
    from .harness import image_message

    pairs = [(image_message(shot.top, "top_camera"), image_message(shot.bottom)) for shot in shots]
    return [*pairs, *pairs[-2:0:-1]]


def publish_forever(shots: list[Shot]) -> None:
    from .harness import Client

    with Client(outputs=()) as client:
        client.play(_there_and_back(shots), rate=10, seconds=np.inf)


def through_node(shots: list[Shot], model: str, seconds: float) -> Outcome:
    from ..messages.decoding import depth_of
    from .harness import Client, NodeProcess, keep_traffic_private, node_command

    keep_traffic_private()
    pairs = _there_and_back(shots)
    depths = []
    with NodeProcess(node_command(baseline=BASELINE, model=model)), Client(("points", "depth")) as client:
        for pair in pairs[: len(shots)]:
            client.ask(*pair)
            depths.append(depth_of(client.latest["depth"]))
        points = client.latest["points"]
        client.arrivals.clear()
        start = time.monotonic()
        client.play(pairs, rate=30, seconds=seconds)
        client.spin(_PATIENCE_SECONDS, lambda: client.arrivals["points"])  # a slow model may not have answered yet
        rate = len(client.arrivals["points"]) / (time.monotonic() - start)
        status = client.report()
    cloud = np.frombuffer(points.data, POINT).reshape(points.height, points.width)
    low, high = map(float, status["elevation_deg"].split())
    return Outcome(depths, cloud, (low, high), rate, f"the ROS node ({status['model']})")


def through_estimator(shots: list[Shot], model: str, seconds: float) -> Outcome:
    estimator = make_estimator(Settings(baseline=BASELINE, model=model))
    frames = [estimator(*shot[:2]) for shot in shots]
    endless = cycle([*shots, *shots[-2:0:-1]])
    count = 0
    start = time.monotonic()
    while time.monotonic() - start < seconds:
        estimator(*next(endless)[:2]).cloud(stride=2)
        count += 1
    rate = count / (time.monotonic() - start)
    depths = [frame.depth for frame in frames]
    return Outcome(depths, frames[-1].cloud(2), frames[-1].elevation_deg, rate, f"the estimator ({estimator.model})")


def report(shots: list[Shot], outcome: Outcome, folder: Path) -> str:
    source = Grid(*shots[0].truth.shape)
    height, width = outcome.depths[0].shape
    grid = Grid(height, width, outcome.band_deg)
    error = np.abs(np.stack(outcome.depths) / np.stack([regridded(shot.truth, source, grid) for shot in shots]) - 1)
    with into_folder(folder) as scratch:
        write_image(scratch / "preview.png", overview(regridded(shots[-1].bottom, source, grid), outcome.depths[-1]))
        write_ply(scratch / "cloud.ply", outcome.cloud)
    return (
        f"Rate: {outcome.rate:.2f} clouds a second from {outcome.source}, on {source.width} × {source.height} images\n"
        f"Range error: median {np.nanmedian(error):.1%}, mean {np.nanmean(error):.1%};"
        f" {np.isfinite(error).mean():.0%} of pixels have depth\n"
        f"Wrote {folder / 'preview.png'} and {folder / 'cloud.ply'}"
    )
