"""Getting a model from a folder, or from a Hub that the test serves on loopback."""

import errno
import json
import shutil
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import pytest
from huggingface_hub import constants
from transformers import AutoModel

from tomviz.engine.hub import fetch
from tomviz.engine.huggingface.loader import load
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError

COMMIT = "c" * 40


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder(), tmp_path / "model")


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    files |= {"pytorch_model.bin": b"pickle", "modeling.py": b"code", "onnx/config.json": b"{}"}
    listing = [
        {"type": "file", "path": n, "rfilename": n, "size": len(c), "oid": sha1(c).hexdigest()}
        for n, c in files.items()
    ]

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path, body = self.path.partition("?")[0], b""
            if path.startswith("/api/models/us/tiny/tree"):
                body = json.dumps(listing).encode()
            elif path.startswith("/api/models/us/tiny"):
                body = json.dumps({"id": "us/tiny", "sha": COMMIT, "siblings": listing}).encode()
            elif path.startswith("/us/tiny/resolve/"):
                body = files[path.split("/", 5)[-1]]
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{sha1(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(
        constants,
        "HUGGINGFACE_CO_URL_TEMPLATE",
        address + "/{repo_id}/resolve/{revision}/{filename}",
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_reports_progress_and_takes_no_pickle_or_code(hub, folder):
    reports = []
    downloaded, revision = fetch("us/tiny", reports.append)
    assert revision == COMMIT
    assert {path.name for path in downloaded.iterdir()} == {path.name for path in folder.iterdir()}
    assert reports[-1].fraction == 1.0


def test_a_downloaded_model_loads_with_the_network_off(hub):
    online = fetch("us/tiny", lambda _: None)
    hub.shutdown()
    hub.server_close()
    assert fetch("us/tiny", lambda _: None) == online


@pytest.mark.parametrize("fault", [OSError(errno.ENETUNREACH, "No route"), ValueError("A portal")])
def test_a_cached_model_loads_however_the_network_fails_unless_it_lacks_weights(
    hub, monkeypatch, fault
):
    online = fetch("us/tiny", lambda _: None)
    monkeypatch.setattr("tomviz.engine.hub.snapshot_download", mock.Mock(side_effect=fault))
    assert fetch("us/tiny", lambda _: None) == online
    (online[0] / "model.safetensors").unlink()
    with pytest.raises(TomvizError, match="Can't get the model"):
        fetch("us/tiny", lambda _: None)


@pytest.mark.parametrize("name", ["us/misspelt", "not a name", "/no/such/folder", "", "x" * 300])
def test_a_wrong_name_is_one_message(hub, name):
    with pytest.raises(TomvizError, match="Can't get the model") as failure:
        load(ModelSpec(name))
    assert "\n" not in str(failure.value)


def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(TomvizError, match="no safetensors weights"):
        load(ModelSpec(str(folder)))


def test_a_models_own_code_never_runs(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": auto_map}))
    with pytest.raises(TomvizError, match="no code of its own"):
        load(ModelSpec(str(folder)))
    assert not (folder / "ran").exists()


def test_a_missing_output_head_is_not_filled_with_noise(folder, tiny_folder):
    AutoModel.from_pretrained(tiny_folder()).save_pretrained(folder)
    with pytest.raises(TomvizError, match="lack lm_head"):
        load(ModelSpec(str(folder)))


def test_changing_a_folders_weights_changes_its_revision(folder, tiny_folder):
    before = fetch(str(folder), print)[1]
    shutil.copy(Path(tiny_folder("mistral")) / "model.safetensors", folder)
    assert fetch(str(folder), print)[1] != before
