"""Downloads, against a loopback server that stands in for the publisher."""

import errno
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pooch
import pytest

from tomviz.data import downloads
from tomviz.data.downloads import DATASETS, download, is_present
from tomviz.errors import TomvizError
from tomviz.storage import DiskFullError, data_dir

CONTENT = b"a;published;file\n" * 200


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        if server.status is None:
            server.finished.wait()
            return
        self.send_response(server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def publisher(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.status, server.body, server.requests = 200, CONTENT, 0
        server.finished = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        local = replace(
            DATASETS["bigtom"],
            url=f"http://127.0.0.1:{server.server_port}/bigtom.csv",
            sha256=hashlib.sha256(CONTENT).hexdigest(),
        )
        monkeypatch.setitem(DATASETS, "bigtom", local)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.finished.set()
        server.shutdown()


def files():
    return [path for path in data_dir().rglob("*") if path.is_file()]


def test_a_dataset_is_downloaded_once(publisher):
    assert not is_present("bigtom")
    assert download("bigtom") == download("bigtom") == data_dir() / "bigtom" / "bigtom.csv"
    assert is_present("bigtom")
    assert [path.read_bytes() for path in files()] == [CONTENT]
    assert publisher.requests == 1


def test_a_damaged_copy_is_replaced():
    download("bigtom").write_bytes(b"damaged")
    assert download("bigtom").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (404, CONTENT, "status 404"),
        (200, CONTENT.upper(), "doesn't match its checksum"),
        (200, CONTENT[:2000], "connection failed"),
    ],
    ids=["not found", "altered", "cut short"],
)
def test_a_failed_download_leaves_nothing(publisher, status, body, message):
    publisher.status, publisher.body = status, body
    with pytest.raises(TomvizError, match=message):
        download("bigtom")
    assert files() == []


def test_a_silent_server_times_out(publisher, monkeypatch):
    publisher.status = None
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(TomvizError, match="timed out"):
        download("bigtom")
    assert files() == []


def test_a_full_disk_leaves_nothing(monkeypatch):
    def run_out_of_room(self, url, output_file, pooch):
        Path(output_file).write_bytes(CONTENT[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", run_out_of_room)
    with pytest.raises(DiskFullError, match="is full"):
        download("bigtom")
    assert files() == []


def test_an_unknown_dataset_lists_the_choices():
    with pytest.raises(TomvizError, match="Choose from: bigtom"):
        download("bigtim")
