"""From a backbone's name on the Hugging Face hub to a folder on this computer."""

import os
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from ...errors import InputError, missing_extra

with missing_extra("foundation"):
    import huggingface_hub.constants

# Trained weights depend on the very encoder that they were trained with.
REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "depth-anything/Depth-Anything-V2-Base-hf": "b1958afc87fb45a9e3746cb387596094de553ed8",
}
_FILES = ("config.json", "model.safetensors")
_LONGEST_WAIT_SECONDS = 86400  # from 25 days on, the hub client's timeout overflows while it connects
# The hub client's setting, for slow links.
_ANSWER_SECONDS = min(float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 3), _LONGEST_WAIT_SECONDS)


def folder_of(backbone: str) -> Path:
    """A folder stands for itself. A name is downloaded once, and needs no network after that."""
    if (folder := Path(backbone).expanduser()).is_dir():
        return folder
    revision = REVISIONS.get(backbone)
    try:
        paths = [huggingface_hub.try_to_load_from_cache(backbone, name, revision=revision) for name in _FILES]
        if not all(isinstance(path, str) for path in paths):
            settings = huggingface_hub.constants  # which override any argument
            settings.HF_HUB_ETAG_TIMEOUT = min(settings.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
            _check_answer(huggingface_hub.hf_hub_url(backbone, _FILES[0], revision=revision))
            paths = [huggingface_hub.hf_hub_download(backbone, name, revision=revision) for name in _FILES]
    except Exception as error:  # the hub client raises many kinds
        cause = (str(error).strip() or "the hub does not answer").splitlines()[0]
        raise InputError(
            f"cannot load the backbone {backbone}: it is no folder, and its download failed ({cause})"
        ) from error
    return Path(str(paths[0])).parent


def _check_answer(url: str) -> None:
    """A download retries for 23 s without a network, and no timeout of its own covers the look-up of the host."""
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(huggingface_hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    answer.result(_ANSWER_SECONDS)
