"""The errors that users can act on. Their messages are one line and name the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, image or setting that cannot be used."""


class RigError(InputError):
    """The images are readable, but the cameras' state allows no reliable depth."""


def not_installed(error: ModuleNotFoundError, extra: str = "all") -> InputError:
    library = (error.name or "a library").partition(".")[0]
    return InputError(f"{library} is not installed: run pip install '.[{extra}]' in the repository")


@contextmanager
def missing_extra(extra: str) -> Iterator[None]:
    """Around optional imports: says which extra provides them."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise not_installed(error, extra) from error
