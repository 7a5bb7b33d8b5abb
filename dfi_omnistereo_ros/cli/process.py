"""Tuning that holds for the whole process, and so belongs to the command line and not to the library."""

import ctypes
import logging
import os
import platform
import signal
from collections.abc import Iterator
from contextlib import contextmanager

# Parameters of glibc's mallopt.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


def tune_process() -> None:
    """Call this before PyTorch is imported and before any thread starts."""
    logging.basicConfig(format="%(message)s")
    _shorten_openmp_spinning()
    _keep_freed_memory()


def _shorten_openmp_spinning() -> None:
    """Beside a busy process two threads come to share a core, and the one that spins holds up the one that works."""
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
        os.environ.setdefault("KMP_BLOCKTIME", "1")


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, and faulting them in again can double a frame's time."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_ARENA_MAX, 1)  # other threads' arenas give memory back whatever the thresholds


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """`kill` and a closed terminal act like Ctrl-C, so that scratch files are cleared away. `nohup` still holds."""
    signals = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in signals:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
