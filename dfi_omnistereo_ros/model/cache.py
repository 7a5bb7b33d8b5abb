"""The user's cache, for what is downloaded, exported or compiled once."""

import hashlib
import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dfi_omnistereo_ros"


@cache
def code_digest(folder: str) -> str:
    """Of the source files in one of this package's folders: what was made by other code must not be used."""
    sources = sorted((_PACKAGE / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
