"""Keeping NumPy's matrix products off the network's cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """OpenBLAS's threads spin long after a product, and slow the network that follows by a third.

    The limit is lifted again, since on some platforms PyTorch computes with the same library.
    """
    with _libraries().limit(limits=1):
        yield
