"""Compiling kernels once for each version of the code. Numba's private names stay in this file.

Its own cache misses changes in the files that a kernel calls, and starts anew for each copy of the package.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import caching
from numba.core.runtime import rtsys

from ..cache import cache_folder, code_digest


class _Locator(caching.InTreeCacheLocator):
    def get_cache_path(self) -> str:
        return str(cache_folder() / "kernels" / code_digest("model"))


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]


class _Cache(caching.FunctionCache):
    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, which takes half a second."""
        rtsys.initialize(context)
        with suppress(Exception):  # a file that a power cut has damaged
            return self._load_overload(signature, context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk only costs the next start its time
            super().save_overload(signature, result)


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """It is compiled, or read from the cache, at the first call with each set of types."""
    dispatcher: Any = njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with suppress(RuntimeError):  # the cache cannot be written to
        dispatcher._cache = _Cache(function)
    return dispatcher
