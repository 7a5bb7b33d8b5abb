"""Running kernels on the threads that PyTorch's convolutions have just used.

Threads of our own, or numba's, would have to fight for their cores: OpenMP's keep spinning between two convolutions.
"""

import ctypes
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch

from .compilation import compiled

_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

# Looked up through PyTorch's own library, this is whichever OpenMP it was built with.
_gomp_parallel = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


def in_parallel(work: Callable[[int, int], None], count: int) -> None:
    """Call `work(start, stop)` on parts that together cover `range(count)`."""
    threads = min(torch.get_num_threads(), count)
    parts = pairwise([count * index // threads for index in range(threads + 1)])
    errors: list[BaseException] = []

    def take_parts(_: object) -> None:
        try:
            for start, stop in parts:
                work(start, stop)
        except BaseException as error:  # also Ctrl-C, which cannot pass through OpenMP
            errors.append(error)

    if threads > 1 and _gomp_parallel:
        _gomp_parallel(_Task(take_parts), None, torch.get_num_threads(), 0)
    take_parts(None)  # whatever is left
    if errors:
        raise errors[0]


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """`function(start, stop, *arguments)` becomes `run(count, *arguments)`. Each part writes its own results."""
    part = compiled(function)

    def run(count: int, *arguments: Any) -> None:
        in_parallel(lambda start, stop: part(start, stop, *arguments), count)

    return run
