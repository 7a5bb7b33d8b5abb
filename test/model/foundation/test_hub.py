import os
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import huggingface_hub
import pytest

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.model.families import SIZES
from dfi_omnistereo_ros.model.foundation import hub

NAME = "facebook/dinov2-small"


@pytest.fixture
def dead_hub(tmp_path, monkeypatch):
    """An empty cache, and a hub that is a socket of this test, which never answers."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "_ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("this would retry for long"))
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        monkeypatch.setattr(
            huggingface_hub, "hf_hub_url", lambda *_, **__: f"http://127.0.0.1:{listener.getsockname()[1]}/"
        )
        yield listener


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_without_a_network_no_download_is_begun(dead_hub, listening):
    if listening:
        dead_hub.listen()
    with pytest.raises(InputError, match=f"cannot load the backbone {NAME}"):
        hub.folder_of(NAME)


def test_the_pinned_revision_is_taken_from_the_cache_without_a_network(dead_hub, tmp_path):
    repository = tmp_path / "models--facebook--dinov2-small"
    for revision in (hub.REVISIONS[NAME], "f" * 40):
        (repository / "snapshots" / revision).mkdir(parents=True)
        for name in ("config.json", "model.safetensors"):
            (repository / "snapshots" / revision / name).touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("f" * 40)
    assert hub.folder_of(NAME).name == hub.REVISIONS[NAME]


def test_every_preset_backbone_is_pinned():
    assert {config.backbone for config, _ in SIZES.values()} - {None} == hub.REVISIONS.keys()


class TinyHub(BaseHTTPRequestHandler):
    """Every file holds `{}`. Each request gets a connection of its own."""

    def do_HEAD(self):
        self.send_response(200)
        for name, value in {"X-Repo-Commit": hub.REVISIONS[NAME], "ETag": '"0"', "Content-Length": "2"}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")


def test_a_timeout_that_stands_for_never_still_downloads(tmp_path):
    code = f"from {hub.__name__} import folder_of; print((folder_of({NAME!r}) / 'config.json').read_text())"
    with HTTPServer(("127.0.0.1", 0), TinyHub) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
            "NO_PROXY": "127.0.0.1",
        }
        result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        server.shutdown()
    assert result.stdout == "{}\n", result.stderr
