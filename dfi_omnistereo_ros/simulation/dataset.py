"""Renders a folder of training scenes, with one file for each."""

import multiprocessing
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save, save_file

from ..errors import InputError
from ..files import atomic
from .scenes.assets import read_assets
from .scenes.layouts import random_layout
from .scenes.library import Catalogue, build_library
from .tracer.devices import Cpu, Cuda, Device
from .tracer.renderer import Renderer
from .tracer.world import Stock
from .views import Pair, render_pair

VERSION = 1
_LIBRARY_SEED = 0
_VARIETY = 8


@dataclass(frozen=True)
class Job:
    folder: Path
    size: tuple[int, int] = (640, 320)  # rows, columns
    assets: Path | None = None
    device: str = "cpu"
    bounces: int = 1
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
    return render_scene(Renderer(stock, _device("cpu")), catalogue, (seed << 32) + number, size, bounces=0)


@cache
def _draft_library() -> tuple[Stock, Catalogue]:
    return build_library(_LIBRARY_SEED, variety=2)


def render_folder(job: Job, numbers: range, workers: int) -> Iterator[int]:
    """Yields each scene's number once its file is whole. Scenes that the folder already has are kept."""
    _device(job.device)  # says now if there is none
    assets = read_assets(job.assets) if job.assets else None
    _refuse_other_sizes(job)
    job.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch, _worker_pool(job, min(workers, len(numbers))) as pool:
        stock, catalogue = build_library(_LIBRARY_SEED, _VARIETY, assets)
        stock_file = Path(scratch) / "stock.safetensors"
        save_file(stock._asdict(), stock_file)
        del stock, assets
        results = pool.map(partial(_write_scene, job, stock_file, catalogue), numbers)
        for number, in_time in zip(numbers, results, strict=True):
            if not in_time:
                return
            yield number


def _refuse_other_sizes(job: Job) -> None:
    """Training stacks views from several files."""
    for path in islice(job.folder.glob("*.safetensors"), 1):
        try:
            with safe_open(path, "numpy") as file:
                _, rows, columns = file.get_slice("disparity").get_shape()
        except SafetensorError as error:
            raise InputError(f"{path} is not a rendered scene: choose another folder") from error
        if (rows, columns) != job.size:
            raise InputError(f"{job.folder} holds scenes of {rows}x{columns}: keep that size, or choose another folder")


@contextmanager
def _worker_pool(job: Job, workers: int) -> Iterator[ProcessPoolExecutor]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
    pool = ProcessPoolExecutor(workers, context, _start_worker, (job,))
    try:
        for _ in range(workers):  # starts them now, so that they compile while the library is built
            pool.submit(int)
        yield pool
    except BrokenProcessPool as error:
        raise InputError("a worker died; if memory ran out, use fewer --workers") from error
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:  # a scene can take minutes
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(job: Job) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    cv2.setNumThreads(1)
    stock, catalogue = build_library(_LIBRARY_SEED, 0)
    render_scene(Renderer(stock, _device(job.device)), catalogue, 0, (32, 32), job.bounces)


def _device(name: str) -> Device:
    return Cuda() if name == "cuda" else Cpu(threads=1)


@cache
def _stocked_renderer(stock_file: Path, device: str) -> Renderer:
    return Renderer(Stock(**load_file(stock_file)), _device(device))


def _write_scene(job: Job, stock_file: Path, catalogue: Catalogue, number: int) -> bool:
    """False once the time is up."""
    if time.time() > job.deadline:
        return False
    path = job.folder / f"{number:08d}.safetensors"
    if not path.exists():
        views = render_scene(_stocked_renderer(stock_file, job.device), catalogue, number, job.size, job.bounces)
        with atomic(path) as scratch:
            scratch.write_bytes(save(views, {"version": str(VERSION)}))  # `save_file` lets only the owner read
    return True
