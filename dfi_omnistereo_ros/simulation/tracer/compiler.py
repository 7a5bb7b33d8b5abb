"""How Numba compiles the tracer."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba

# Compiled code here never allocates. Saying so (`_nrt`) spares the CPU from counting references to every array view.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "_nrt": False}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Marks code that runs for each pixel, on either device."""
    return cast(Function, numba.njit(fastmath=True, forceinline=True, **_OPTIONS)(function))


def compiled[Function: Callable[..., Any]](function: Function, cache: bool = False) -> Function:
    """Marks other code, for the CPU alone."""
    return cast(Function, numba.njit(cache=cache, **_OPTIONS)(function))


def cached_copy(function: Any, name: str, **names: Any) -> Any:
    """Compiles a copy of `function` that sees `names` as globals, and keeps it on disk.

    Numba does not notice when a callee in another file changes, so the copy's name holds a digest of all the sources.
    """
    copy = FunctionType(function.__code__, function.__globals__ | names)
    copy.__qualname__ = f"{name}_{_source_digest()}"
    return numba.njit(cache=True, fastmath=True, **_OPTIONS)(copy)


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
