"""Renders a folder of training scenes, with one file for each."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from safetensors.numpy import load_file, save_file

from ..files import atomic
from .scenes.assets import read_assets
from .scenes.layouts import random_layout
from .scenes.library import Catalogue, build_library
from .tracer.devices import Cpu, Cuda
from .tracer.renderer import Renderer
from .tracer.world import Stock
from .views import Pair, render_pair

VERSION = 1
_LIBRARY_SEED = 0
_BATCH = 4  # scenes that a worker takes at once


@dataclass(frozen=True)
class Job:
    folder: Path
    size: tuple[int, int] = (640, 320)  # rows, columns
    assets: Path | None = None
    device: str = "cpu"
    bounces: int = 1
    variety: int = 8
    deadline: float = float("inf")  # by `time.time`; no scene is begun after it


def render_scene(
    renderer: Renderer, catalogue: Catalogue, number: int, size: tuple[int, int], bounces: int = 1
) -> dict[str, np.ndarray]:
    """The fields of `Pair`, each stacked over the views."""
    rng = np.random.default_rng(number)
    builder = random_layout(rng, catalogue)
    renderer.load(builder.scene())
    pairs = [render_pair(renderer, rng, station, size, bounces) for station in builder.stations]
    return {name: np.stack(views) for name, views in zip(Pair._fields, zip(*pairs, strict=True), strict=True)}


def draft_scene(number: int, seed: int, size: tuple[int, int]) -> dict[str, np.ndarray]:
    """Quick enough to be drawn on the CPU while a network trains."""
    stock, catalogue = _draft_library()
    return render_scene(_renderer_for(stock, "cpu"), catalogue, (seed << 32) + number, size, bounces=0)


@cache
def _draft_library() -> tuple[Stock, Catalogue]:
    return build_library(_LIBRARY_SEED, variety=2)


def render_folder(job: Job, numbers: range, workers: int) -> Iterator[int]:
    """Yields counts of scenes as they are done. Scenes that the folder already has are kept."""
    assets = read_assets(job.assets) if job.assets else None
    job.folder.mkdir(parents=True, exist_ok=True)
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
    with TemporaryDirectory() as scratch:
        pool = ProcessPoolExecutor(workers, context, _start_worker, (job,))
        try:
            for _ in range(workers):  # starts them, so that they compile while the library is built
                pool.submit(int)
            stock, catalogue = build_library(_LIBRARY_SEED, job.variety, assets)
            stock_file = Path(scratch) / "stock.safetensors"
            save_file(stock._asdict(), stock_file)
            step = min(_BATCH, -(-len(numbers) // workers))
            batches = (numbers[start : start + step] for start in range(0, len(numbers), step))
            for count in pool.map(partial(_render_batch, job, stock_file, catalogue), batches):
                yield count
                if not count:
                    break
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker(job: Job) -> None:
    cv2.setNumThreads(1)
    stock, catalogue = build_library(_LIBRARY_SEED, 0)
    render_scene(_renderer_for(stock, job.device), catalogue, 0, (32, 32), job.bounces)


def _renderer_for(stock: Stock, device: str) -> Renderer:
    return Renderer(stock, Cuda() if device == "cuda" else Cpu(threads=1))


@cache
def _stocked_renderer(stock_file: Path, device: str) -> Renderer:
    return _renderer_for(Stock(**load_file(stock_file)), device)


def _render_batch(job: Job, stock_file: Path, catalogue: Catalogue, numbers: range) -> int:
    for done, number in enumerate(numbers):
        if time.time() > job.deadline:
            return done
        path = job.folder / f"{number:08d}.safetensors"
        if not path.exists():
            views = render_scene(_stocked_renderer(stock_file, job.device), catalogue, number, job.size, job.bounces)
            with atomic(path) as partial_path:
                save_file(views, partial_path, {"version": str(VERSION)})
    return len(numbers)
