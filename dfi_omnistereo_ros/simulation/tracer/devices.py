"""Runs a per-pixel function over an image, on the CPU or on CUDA."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from importlib import import_module
from types import FunctionType
from typing import Any, Protocol

import numpy as np
from numba import config, int32, njit
from numba.extending import is_jitted

from .denoising import compose, smooth
from .drafting import draft
from .hierarchy import STACK_SIZE
from .shading import measure, shade

_BLOCK = (16, 8)  # threads across and down
_BAND = 32  # rows that a CPU thread takes at once


class Device(Protocol):
    def upload(self, array: np.ndarray) -> Any: ...

    def download(self, array: Any) -> np.ndarray: ...

    def buffer(self, purpose: str, *shape: int) -> Any:
        """Uninitialized float32, which a later call with the same arguments may hand out again."""

    def run(self, function: Any, arguments: tuple[Any, ...], height: int, width: int) -> None: ...


# Numba caches neither closures nor functions that take functions, so each has its own loop. The cache follows this
# file's date alone: touch it after changing a kernel.
_loop = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", _nrt=False)


@_loop
def _shade_all(arguments: Any, first: int, last: int, width: int, stack: np.ndarray) -> None:
    for y in range(first, last):
        for x in range(width):
            shade(arguments, y, x, stack)


@_loop
def _measure_all(arguments: Any, first: int, last: int, width: int, stack: np.ndarray) -> None:
    for y in range(first, last):
        for x in range(width):
            measure(arguments, y, x, stack)


@_loop
def _smooth_all(arguments: Any, first: int, last: int, width: int, stack: np.ndarray) -> None:
    for y in range(first, last):
        for x in range(width):
            smooth(arguments, y, x, stack)


@_loop
def _compose_all(arguments: Any, first: int, last: int, width: int, stack: np.ndarray) -> None:
    for y in range(first, last):
        for x in range(width):
            compose(arguments, y, x, stack)


@_loop
def _draft_all(arguments: Any, first: int, last: int, width: int, stack: np.ndarray) -> None:
    for y in range(first, last):
        for x in range(width):
            draft(arguments, y, x, stack)


_LOOPS: dict[Any, Any] = {
    draft: _draft_all,
    shade: _shade_all,
    measure: _measure_all,
    smooth: _smooth_all,
    compose: _compose_all,
}


class Cpu:
    def __init__(self, threads: int = config.NUMBA_NUM_THREADS):
        self._threads = threads

    def upload(self, array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array)

    def download(self, array: np.ndarray) -> np.ndarray:
        return array

    def buffer(self, purpose: str, *shape: int) -> np.ndarray:
        return np.empty(shape, np.float32)

    def run(self, function: Any, arguments: tuple[Any, ...], height: int, width: int) -> None:
        def run_band(first: int) -> None:
            _LOOPS[function](arguments, first, min(first + _BAND, height), width, np.empty(STACK_SIZE, np.int32))

        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(run_band, range(0, height, _BAND)))


def _import_cuda() -> Any:
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 has dropped
    return import_module("numba.cuda")


@cache
def _device_function(function: Any) -> Any:
    """The same source compiled for CUDA, with the functions that it calls."""
    cuda = _import_cuda()
    source = function.py_func
    names = source.__globals__
    callees = {name: _device_function(names[name]) for name in source.__code__.co_names if is_jitted(names.get(name))}
    return cuda.jit(FunctionType(source.__code__, names | callees), device=True, fastmath=True, forceinline=True)


@cache
def cuda_kernel(function: Any) -> Any:
    cuda = _import_cuda()
    per_pixel = _device_function(function)

    def over_image(arguments: Any, height: int, width: int) -> None:
        stack = cuda.local.array(STACK_SIZE, int32)
        x, y = cuda.grid(2)
        if y < height and x < width:
            per_pixel(arguments, y, x, stack)

    return cuda.jit(over_image, fastmath=True, max_registers=128)


class Cuda:
    def __init__(self) -> None:
        self._cuda = _import_cuda()
        warnings.filterwarnings("ignore", ".*Grid size")  # probes are small on purpose
        self._allocate = lru_cache(16)(lambda purpose, shape: self._cuda.device_array(shape, np.float32))

    def upload(self, array: np.ndarray) -> Any:
        return self._cuda.to_device(np.ascontiguousarray(array))

    def download(self, array: Any) -> np.ndarray:
        return array.copy_to_host()

    def buffer(self, purpose: str, *shape: int) -> Any:
        return self._allocate(purpose, shape)

    def run(self, function: Any, arguments: tuple[Any, ...], height: int, width: int) -> None:
        blocks = (-(-width // _BLOCK[0]), -(-height // _BLOCK[1]))
        cuda_kernel(function)[blocks, _BLOCK](arguments, height, width)
