"""Reading users' settings files, and writing results so that none is ever half there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import yaml

from .errors import InputError

T = TypeVar("T")
PathLike = str | os.PathLike[str]
MAX_SETTINGS_BYTES = 1 << 16
STRICT: Any = {"extra": "forbid", "allow_inf_nan": False}  # a dataclass's `__pydantic_config__`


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
        values = yaml.load(text.replace("\N{NO-BREAK SPACE}".encode(), b" "), _Loader)  # as pasted from web pages
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    return values


def validated(kind: type[T], values: Any, source: object) -> T:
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
        return f"'{key}': {problem['msg'].lower()}, not {repr(problem['input'])[:40]}"

    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        raise InputError(f"{source}: " + "; ".join(map(describe, error.errors()[:4]))) from error


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a path to write a file or folder to, which becomes `path` only if the block ends well."""
    path = Path(path)
    scratch = path.parent / f".{path.name}.{os.getpid()}.partial"
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        yield scratch / path.name
        os.replace(scratch / path.name, path)
    finally:
        shutil.rmtree(scratch)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and is never overwritten: choose another name")


@contextmanager
def into_folder(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder, whose files move into `folder` only if the block ends well."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write into {folder}: it is a file")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", ".", folder) as scratch:
        yield Path(scratch)
        for file in Path(scratch).iterdir():
            os.replace(file, folder / file.name)
