"""A user's machine as the releases left it, rebuilt in any folder.

format1/ is what commit 0a48515 stored, and format2/ is what 9621a4f then added to it.
"""

import hashlib
import io
import json
import os
import shlex
import shutil
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from streamlit.runtime.pages_manager import PagesManager

from tests.released import seams
from tomviz.cli import main

FIXTURES = Path(__file__).with_name("format1")
LATER = Path(__file__).with_name("format2")
MODEL = "made-up/tiny"
HOME = "$HOME"  # stands for the workspace's folder in fixtures

_DATA = FIXTURES / "data"
_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_REVISION = "0123456789" * 4
_MODIFIED_NS = 1_700_000_000 * 10**9


def recorded(name, release=FIXTURES):
    return json.loads((release / "expected" / f"{name}.json").read_bytes())


def moved(manifest, old, new):
    """A manifest's text with another folder in its paths, and any checksum of its fields true."""
    text = manifest.replace(old, new)
    fields = json.loads(text)
    if was := fields.pop("sha256", {}).get("manifest.json"):
        now = hashlib.sha256(json.dumps([fields], sort_keys=True).encode()).hexdigest()
        return text.replace(was, now)
    return text


@contextmanager
def running_model(folder):
    with own_hub(folder), mock.patch.dict(os.environ, TOMVIZ_CACHE=str(folder)):
        worker = seams.start_worker(MODEL)
    with worker:
        yield worker


def own_hub(folder):
    """A context in which workers find the tiny model on the Hub, also as the sentence embedder.

    A local folder would be known by its path and file times, and so would all of its results.
    """
    for name in (MODEL, _EMBEDDER):
        repository = folder / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(FIXTURES / "model", repository / "snapshots" / _REVISION)
        _unmark_turn_token(repository / "snapshots" / _REVISION / "tokenizer.json")
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(_REVISION)
    return mock.patch.dict(os.environ, HF_HUB_CACHE=str(folder / "hub"), HF_HUB_OFFLINE="1")


def _unmark_turn_token(path):
    """The release wrongly ran on past it. As an ordinary token, it leaves the rest to compare."""
    tokenizer = json.loads(path.read_bytes())
    for token in tokenizer["added_tokens"]:
        token["special"] = token["content"] != "<turn>"
    path.write_text(json.dumps(tokenizer))


@dataclass(frozen=True)
class Workspace:
    """The current folder, with the user's files and the working cache."""

    home: Path

    @property
    def cache(self):
        return self.home / "cache"

    @property
    def results(self):
        return self.cache / "results"

    def result_ids(self):
        return {path.parent.name for path in self.results.glob("*/manifest.json")}

    def restore(self, without=None, release=FIXTURES):
        """Put back what a release stored, but for one result."""
        left_out = shutil.ignore_patterns(without) if without else None
        shutil.copytree(release / "cache", self.cache, ignore=left_out, dirs_exist_ok=True)
        for manifest in self.results.glob("*/manifest.json"):
            if HOME in (text := manifest.read_text()):
                manifest.write_text(moved(text, HOME, self.home.as_posix()))

    def restore_job(self, name, release=FIXTURES):
        shutil.copytree(release / "jobs" / name, self.cache / "jobs" / name)

    def local_model(self):
        """The tiny model as a folder, with the same file times wherever it is."""
        folder = shutil.copytree(FIXTURES / "model", self.home / "local")
        for path in folder.iterdir():
            os.utime(path, ns=(_MODIFIED_NS, _MODIFIED_NS))
        return folder

    def run(self, command):
        """The exit status, output and errors of `tomviz COMMAND`."""
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.object(sys, "argv", ["tomviz", *shlex.split(command)]),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as exit,
        ):
            main()
        shown = out.getvalue().replace(self.home.as_posix(), HOME)
        return exit.value.code, shown.replace(_DATA.as_posix(), "$DATA"), err.getvalue()

    def json(self, command):
        status, out, err = self.run(f"{command} --json")
        assert status == 0, err
        return json.loads(out)


@contextmanager
def workspace(home, worker):
    """With the made-up datasets and the user's files, and nothing stored yet."""
    for release in (FIXTURES, LATER):
        shutil.copytree(release / "files", home, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch, seams.sharing(worker):
        patch.chdir(home)
        patch.setenv("TOMVIZ_CACHE", str(home.resolve() / "cache"))
        patch.setenv("TOMVIZ_DATA", str(_DATA))
        patch.setenv("HF_HUB_OFFLINE", "1")
        for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "TOMVIZ_CACHE_GB"):
            patch.delenv(name, raising=False)
        patch.setattr(os, "nice", lambda _: 0, raising=False)  # training lowers its priority
        patch.setattr(PagesManager, "is_pages_directory_enabled", False)  # as `serve` has it
        seams.accept_made_up_datasets(patch)
        seams.host(patch, MODEL)
        yield Workspace(home.resolve())


@contextmanager
def pieces_written():
    """The pieces and checkpoints that jobs save meanwhile, each of which is moved into place."""
    written, replace = [], os.replace

    def note(source, target, **settings):
        replace(source, target, **settings)
        if "jobs" in (own := Path(target)).parts and own.suffix != ".json":
            written.append(Path(target).name)

    with mock.patch.object(os, "replace", note):
        yield written
