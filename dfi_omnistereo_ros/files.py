"""Reading users' settings files, and writing results so that none is ever half there."""

import errno
import glob
import os
import reprlib
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError

PathLike = str | os.PathLike[str]
MAX_SETTINGS_BYTES = 1 << 16
STRICT: Any = {"extra": "forbid", "allow_inf_nan": False}  # a dataclass's `__pydantic_config__`
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class _Loader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value) for key, _ in node.value]
        if len(set(keys)) < len(keys):
            raise yaml.YAMLError(f"'{max(keys, key=keys.count)}' is given twice")
        return super().construct_mapping(node, deep)


def read_yaml(path: PathLike) -> dict[str, Any]:
    try:
        with open(Path(path).expanduser(), "rb") as stream:
            text = stream.read(MAX_SETTINGS_BYTES + 1)
        if len(text) > MAX_SETTINGS_BYTES:
            raise InputError(f"{path}: over {MAX_SETTINGS_BYTES >> 10} KB, too large for a settings file")
        text = text.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # as pasted from web pages
        values = yaml.load(text.removeprefix(b"%YAML:1.0"), _Loader)  # OpenCV's first line, which is no YAML
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        place = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise InputError(f"{path} is not valid YAML{place}: {problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    return values


def validated[T](kind: type[T], values: Any, source: object) -> T:
    """Build the dataclass `kind` from plain values, naming every key that is unknown, missing or unusable."""
    from pydantic import TypeAdapter, ValidationError

    def describe(problem: Any) -> str:
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "unexpected_keyword_argument":
            return f"unknown key '{key}'"
        if problem["type"] == "missing":
            return f"'{key}' is missing"
        if problem["type"] == "value_error":
            return f"{key}{': ' * bool(key)}{problem['ctx']['error']}"
        return f"'{key}': {problem['msg'].lower()}, not {reprlib.repr(problem['input'])[:40]}"

    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        raise InputError(f"{source}: " + "; ".join(map(describe, error.errors()[:4]))) from error


def _scratch_prefix(path: Path) -> str:
    return f".{path.name[:40]}.{socket.gethostname()[:32]}."  # short enough for any name that `path` can have


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden folder on the file system of `path`. After a failure, the folders made on the way to it go too."""
    new_parents = [parent for parent in path.parents if not parent.exists()]
    scratch = path.parent / f"{_scratch_prefix(path)}{os.getpid()}.partial"
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        yield scratch
    except OSError as error:
        if error.errno not in _WRITE_ERRORS:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if sys.exception():
            with suppress(OSError):
                for parent in new_parents:
                    parent.rmdir()


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a path to write a file or folder to, which becomes `path` only if the block ends well."""
    path = Path(path).absolute()
    with _scratch_beside(path) as scratch:
        yield scratch / path.name
        os.replace(scratch / path.name, path)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and is never overwritten: choose another name")


def _remove_abandoned(path: Path) -> None:
    """Clears away what a killed process on this host was writing for `path`."""
    import psutil

    for scratch in path.parent.glob(f"{glob.escape(_scratch_prefix(path))}*.partial"):
        process = scratch.stem.rpartition(".")[2]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def new_output(path: Path) -> Iterator[Path]:
    """As `atomic`, for a large result that must not replace anything."""
    refuse_existing(path)
    _remove_abandoned(path)
    with atomic(path) as scratch:
        yield scratch


@contextmanager
def into_folder(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder, whose files move into `folder` only if the block ends well."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write into {folder}: it is a file")
    _remove_abandoned(folder / "results")
    with _scratch_beside(folder / "results") as scratch:
        yield scratch
        for file in list(scratch.iterdir()):
            os.replace(file, folder / file.name)
