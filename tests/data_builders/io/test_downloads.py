import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from data_builders.errors import InputError
from data_builders.io.downloads import Download, from_github, get_cache_directory

CONTENT = "好\t1\n差\t0\n".encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/missing":
            return self.send_error(404)
        if self.path == "/hang-up":
            return
        body = {"/complete": CONTENT, "/truncated": CONTENT[:4], "/portal": b"<html>Log in</html>"}[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(max(len(body), len(CONTENT))))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("KERAS_SENTI_DATA", raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def make_download(server, route):
    url = f"http://127.0.0.1:{server.server_port}/{route}"
    return Download("toy/train.txt", url, hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def user_copy(tmp_path, monkeypatch, server):
    monkeypatch.setenv("KERAS_SENTI_DATA", str(tmp_path / "user"))
    (tmp_path / "user/toy").mkdir(parents=True)
    return tmp_path / "user/toy/train.txt"


def test_a_file_is_downloaded_once(server):
    download = make_download(server, "complete")
    assert download.find_local_path() is None
    assert download.read() == download.read() == CONTENT
    assert server.requests == ["/complete"]


@pytest.mark.parametrize(
    ("route", "cause"),
    [("missing", "Not Found"), ("hang-up", "closed"), ("truncated", "Incomplete"), ("portal", "checksum")],
)
def test_failed_download_names_the_url_and_directory_and_caches_nothing(server, route, cause):
    download = make_download(server, route)
    with pytest.raises(InputError, match=cause) as error_info:
        download.read()
    message = str(error_info.value)
    assert all(part in message for part in ["train.txt", download.url, str(get_cache_directory() / "toy")])
    assert "\n" not in message
    assert download.find_local_path() is None


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_data_directory_takes_precedence_over_the_network(server, user_copy, line_end):
    user_copy.write_bytes(CONTENT.replace(b"\n", line_end))
    assert make_download(server, "complete").read() == CONTENT
    assert server.requests == []


def test_download_is_saved_only_in_the_cache(server, user_copy):
    assert make_download(server, "complete").read() == CONTENT
    assert not user_copy.exists()


def test_modified_copy_is_rejected_and_unchanged(server, user_copy):
    user_copy.write_bytes(b"edited")
    with pytest.raises(InputError, match="not the published file"):
        make_download(server, "complete").read()
    assert user_copy.read_bytes() == b"edited"


def test_chinese_names_are_escaped_in_urls():
    download = from_github("toy", "owner/repo/commit", {"词.txt": "0"})["词.txt"]
    assert (download.path, download.url.rpartition("/commit/")[2]) == ("toy/词.txt", "%E8%AF%8D.txt")
