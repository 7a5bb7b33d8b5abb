import http.server
import io
import socket
import sys
import threading
import zipfile

import numpy as np
import pytest

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.model.loading import download


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `body`, and breaks off its first answer half-way."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(httpd.body)))
            self.end_headers()
            self.wfile.write(httpd.body[: len(httpd.body) // 2 if httpd.requests == 1 else None])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.requests = 0
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/weights.pth"
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield httpd
        httpd.shutdown()


def test_a_broken_download_leaves_nothing_and_a_whole_one_happens_once(server, caplog):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("data", np.random.default_rng(0).bytes(1 << 20))
    server.body = buffer.getvalue()
    with pytest.raises(InputError, match="try again"):
        download.fetch_helvipad(server.url)
    assert not list(download.cache_folder().glob("*"))
    assert (
        download.fetch_helvipad(server.url).read_bytes()
        == download.fetch_helvipad(server.url).read_bytes()
        == server.body
    )
    assert server.requests == 2 and "non-commercial" in caplog.text


def test_a_web_page_is_not_kept_as_the_weights(server):
    server.body = b"<html>Please log in</html>"
    server.requests = 1
    with pytest.raises(InputError, match="did not answer with a checkpoint"):
        download.fetch_helvipad(server.url)
    assert not list(download.cache_folder().glob("*"))


def test_without_a_network_it_says_where_the_file_goes(server):
    with (
        socket.socket() as closed,
        pytest.raises(InputError, match=f"as {download.cache_folder()}/dfi_omnistereo_helvipad.pth"),
    ):
        closed.bind(("127.0.0.1", 0))
        download.fetch_helvipad(f"http://127.0.0.1:{closed.getsockname()[1]}/")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(InputError, match=r"pooch is not installed.*foundation"):
        download.fetch_helvipad("http://127.0.0.1:0/")
