"""Fetching the authors' checkpoint into the user's cache, once."""

import logging
import os
import zipfile
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock
from tqdm import tqdm

from ...errors import InputError

URL = "https://tudatalib.ulb.tu-darmstadt.de/bitstream/handle/tudatalib/4557/dfi_omnistereo_helvipad.pth"
LICENCE = "The helvipad weights contain Depth Anything V2 Base, which is CC BY-NC 4.0: for non-commercial use only."


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dfi_omnistereo_ros"


def fetch_helvipad(url: str = URL) -> Path:
    logging.getLogger(__name__).warning(LICENCE)
    path = cache_folder() / URL.rpartition("/")[2]
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):  # two rigs' nodes may start together
                if not path.exists():
                    _download(url, path)
        except OSError as error:
            raise InputError(
                f"cannot download the helvipad weights ({type(error).__name__}): try again, or save {url} as {path}"
            ) from error
    return path


def _download(url: str, path: Path) -> None:
    partial = path.with_suffix(".partial")
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=30) as response:
        if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # which means: nothing is left
            response.raise_for_status()
            have = have if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
            total = have + int(response.headers.get("Content-Length", 0))
            bar = tqdm(desc=path.name, initial=have, total=total, unit="B", unit_scale=True)
            with bar, partial.open("ab" if have else "wb") as file:
                for chunk in response.iter_content(1 << 16):
                    bar.update(file.write(chunk))
            if partial.stat().st_size < total:
                raise ConnectionError
    if not zipfile.is_zipfile(partial):  # a login or error page must not stay in the cache as the weights
        partial.unlink()
        raise InputError(f"{url} did not answer with a checkpoint: download it in a browser and save it as {path}")
    partial.replace(path)
