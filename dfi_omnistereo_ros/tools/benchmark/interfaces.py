"""Timings of the commands and the node, each in a process of its own."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from ...errors import InputError
from ...images import write_image
from ...settings import Settings


def _changed(settings: Settings) -> dict[str, Any]:
    defaults = asdict(Settings())
    return {name: value for name, value in asdict(settings).items() if value != defaults[name]}


def _command(settings: Settings, *words: object) -> dict[str, float]:
    options = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in _changed(settings).items()
    ]
    command, start, peak = (
        [sys.executable, "-m", "dfi_omnistereo_ros", *map(str, words), *options],
        time.perf_counter(),
        0,
    )
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise InputError(f"{words[0]} failed during the benchmark")
    return {"seconds": time.perf_counter() - start, "peak_mb": peak / 1e6}


def infer(settings: Settings, top: np.ndarray, bottom: np.ndarray, frames: int) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("top.jpg", "bottom.jpg")]
        for path, image in zip(paths, (top, bottom), strict=True):
            write_image(path, image)
        return _command(settings, "infer", *paths, "--out", Path(folder, "out"))


def bag(settings: Settings, top: np.ndarray, bottom: np.ndarray, frames: int) -> dict[str, float]:
    """A bag and one ten times as long. Their difference gives the time per frame without the start-up."""
    from ...bags.recordings import make_message
    from ...bags.writing import new_bag
    from ...messages.conversion import Messages

    runs, counts = [], (max(1, frames // 5), 10 * max(1, frames // 5))
    for count in counts:
        with TemporaryDirectory() as folder:
            with new_bag(Path(folder, "in")) as writer:
                for stamp in range(10**9, 10**9 + count * 10**8, 10**8):
                    for name, image in (("top", top), ("bottom", bottom)):
                        writer.write(f"/{name}/image_raw", stamp, Messages(make_message, stamp, name).image(image))
            runs.append(
                _command(settings, "bag", Path(folder, "in"), "--out", Path(folder, "out"), "--outputs", "points")
            )
    short, long = runs
    per_frame = (long["seconds"] - short["seconds"]) / (counts[1] - counts[0])
    start = short["seconds"] - counts[0] * per_frame
    return {
        "frame_ms": per_frame * 1e3,
        "start_s": start,
        "peak_mb": short["peak_mb"],
        "peak_mb_ten_times_longer": long["peak_mb"],
    }


def node(settings: Settings, top: np.ndarray, bottom: np.ndarray, frames: int) -> dict[str, float]:
    """Latency runs from the stamp, taken before the images are sent, to the cloud's arrival at a listener."""
    from ..harness import Client, NodeProcess, image_message, keep_traffic_private, node_command

    keep_traffic_private()
    pair = image_message(top), image_message(bottom)
    with NodeProcess(node_command(**_changed(settings))) as process, Client() as client:
        latency = np.array([client.ask(*pair) for _ in range(frames + 2)][2:]) * 1e3
        inside = float(client.report()["latency_ms"])
        seconds = frames * float(np.median(latency)) / 1e3
        client.arrivals.clear()
        client.play([pair], rate=30, seconds=seconds)
        return {
            "latency_ms": float(np.median(latency)),
            "latency_p99_ms": float(np.quantile(latency, 0.99)),
            "in_node_ms": inside,
            "rate_hz_fed_30": len(client.arrivals["points"]) / seconds,
            "start_s": process.start_seconds,
            "memory_mb": process.memory_mb,
        }
