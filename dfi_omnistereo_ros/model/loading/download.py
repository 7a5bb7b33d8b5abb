"""Fetching the authors' checkpoint into the user's cache, once."""

import logging
import zipfile
from pathlib import Path
from typing import Any

from ...errors import InputError, missing_extra
from ..cache import cache_folder

# The handle names one archived version. We know no hash of it, so loading checks every tensor's name and shape.
URL = "https://tudatalib.ulb.tu-darmstadt.de/bitstream/handle/tudatalib/4557/dfi_omnistereo_helvipad.pth"
LICENCE = "The helvipad weights contain Depth Anything V2 Base, which is CC BY-NC 4.0: for non-commercial use only."
_TIMEOUT_SECONDS = (3, 30)  # to connect, and between two pieces


def fetch_helvipad(url: str = URL) -> Path:
    with missing_extra("foundation"):
        import pooch

    logging.getLogger(__name__).warning(LICENCE)
    path = cache_folder() / URL.rpartition("/")[2]

    def download(url: str, scratch: str, registry: Any) -> None:
        pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)(url, scratch, registry)
        if not zipfile.is_zipfile(scratch):  # a login or error page must not stay in the cache as the weights
            raise InputError(f"{url} did not answer with a checkpoint: download it in a browser and save it as {path}")

    try:
        return Path(pooch.retrieve(url, None, path.name, path.parent, downloader=download))
    except OSError as error:
        raise InputError(
            f"cannot download the helvipad weights ({type(error).__name__}): try again, or save {url} as {path}"
        ) from error
