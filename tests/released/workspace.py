"""A user's machine as the release left it, rebuilt in any folder."""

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
MODEL = "made-up/tiny"
HOME = "$HOME"  # stands for the workspace's folder in fixtures

_DATA = FIXTURES / "data"
_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_REVISION = "0123456789" * 4
_MODIFIED_NS = 1_700_000_000 * 10**9


def recorded(name):
    return json.loads((FIXTURES / "expected" / f"{name}.json").read_bytes())


@contextmanager
def running_model(folder):
    """The tiny model, from a Hub cache of its own in which it is also the sentence embedder.

    A local folder would be known by its path and file times, and so would all of its results.
    """
    for name in (MODEL, _EMBEDDER):
        repository = folder / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(FIXTURES / "model", repository / "snapshots" / _REVISION)
        _unmark_turn_token(repository / "snapshots" / _REVISION / "tokenizer.json")
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(_REVISION)
    settings = {"HF_HUB_CACHE": folder / "hub", "HF_HUB_OFFLINE": 1, "TOMVIZ_CACHE": folder}
    with mock.patch.dict(os.environ, {name: str(own) for name, own in settings.items()}):
        worker = seams.start_worker(MODEL)
    with worker:
        yield worker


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

    def restore(self, without=None):
        """Put back what the release stored, but for one result."""
        left_out = shutil.ignore_patterns(without) if without else None
        shutil.copytree(FIXTURES / "cache", self.cache, ignore=left_out, dirs_exist_ok=True)
        for manifest in self.results.glob("*/manifest.json"):
            manifest.write_text(manifest.read_text().replace(HOME, self.home.as_posix()))

    def restore_job(self, name):
        shutil.copytree(FIXTURES / "jobs" / name, self.cache / "jobs" / name)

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
    shutil.copytree(FIXTURES / "files", home, dirs_exist_ok=True)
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
