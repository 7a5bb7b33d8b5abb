"""Runs a per-pixel function over an image, on the CPU or on CUDA."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from importlib import import_module
from types import FunctionType
from typing import Any, Protocol

import numpy as np
from numba import config, int32
from numba.extending import is_jitted

from ...errors import InputError
from .compiler import cached_copy
from .hierarchy import STACK_SIZE

_BLOCK = (16, 8)  # threads across and down
_BAND = 32  # rows that a CPU thread takes at once


class Device(Protocol):
    def upload(self, array: np.ndarray) -> Any: ...

    def download(self, array: Any) -> np.ndarray: ...

    def buffer(self, purpose: str, *shape: int) -> Any:
        """Uninitialized float32, which a later call with the same arguments may hand out again."""

    def run(self, function: Any, arguments: tuple[Any, ...], height: int, width: int) -> None: ...


_per_pixel: Any = None  # each copy of `_over_rows` has its own


def _over_rows(arguments: Any, first: int, last: int, width: int, stack: np.ndarray) -> None:
    for y in range(first, last):
        for x in range(width):
            _per_pixel(arguments, y, x, stack)


@cache
def _cpu_kernel(function: Any) -> Any:
    """Numba keeps no closure over a compiled function on disk, but it does keep such a copy."""
    return cached_copy(_over_rows, function.__name__, _per_pixel=function)


class Cpu:
    def __init__(self, threads: int | None = None):
        self._threads = threads or vars(config)["NUMBA_NUM_THREADS"]

    def upload(self, array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array)

    def download(self, array: np.ndarray) -> np.ndarray:
        return array

    def buffer(self, purpose: str, *shape: int) -> np.ndarray:
        return np.empty(shape, np.float32)

    def run(self, function: Any, arguments: tuple[Any, ...], height: int, width: int) -> None:
        loop = _cpu_kernel(function)

        def run_band(first: int) -> None:
            loop(arguments, first, min(first + _BAND, height), width, np.empty(STACK_SIZE, np.int32))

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
def _cuda_kernel(function: Any) -> Any:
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
        if not self._cuda.is_available():
            raise InputError("Numba finds no CUDA device: it needs an NVIDIA GPU, and pip install 'numba-cuda[cu13]'")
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
        _cuda_kernel(function)[blocks, _BLOCK](arguments, height, width)
