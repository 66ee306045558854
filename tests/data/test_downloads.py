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
from tomviz.data.downloads import DATASETS, PublishedFile, download, is_present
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
        self.send_response(404 if self.path == server.absent else server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def publisher(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.status, server.body, server.requests = 200, CONTENT, 0
        server.absent = None
        server.finished = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        checksum = hashlib.sha256(CONTENT).hexdigest()
        for name, dataset in list(DATASETS.items()):
            local = tuple(
                PublishedFile(f.name, f"http://127.0.0.1:{server.server_port}/{f.name}", checksum)
                for f in dataset.files
            )
            monkeypatch.setitem(DATASETS, name, replace(dataset, files=local))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.finished.set()
        server.shutdown()


def files():
    return [path for path in data_dir().rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("name", "count"), [("bigtom", 1), ("casino", 3), ("negotiationtom", 1), ("craigslist", 2)]
)
def test_a_dataset_is_downloaded_once(publisher, name, count):
    assert not is_present(name)
    assert download(name) == download(name) == data_dir() / name
    assert is_present(name)
    assert [path.read_bytes() for path in files()] == [CONTENT] * count
    assert publisher.requests == count


def test_only_the_damaged_file_is_replaced(publisher):
    (download("casino") / "casino_valid.json").write_bytes(b"damaged")
    assert not DATASETS["casino"].is_intact()
    download("casino")
    assert DATASETS["casino"].is_intact()
    assert publisher.requests == 4


def test_a_download_that_fails_part_way_names_the_file_and_resumes(publisher):
    publisher.absent = "/test.json"
    with pytest.raises(TomvizError, match=r"save http\S+/test\.json as .*craigslist.test\.json"):
        download("craigslist")
    assert not is_present("craigslist")
    publisher.absent = None
    download("craigslist")
    assert is_present("craigslist")
    assert publisher.requests == 3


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
