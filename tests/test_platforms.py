"""Conditions of Windows and macOS, simulated."""

import os
import re
import stat
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tomviz.engine.client import Client
from tomviz.engine.memory import BatchSizer
from tomviz.engine.protocol import Call
from tomviz.errors import TomvizError
from tomviz.storage import APP_ROOT, write_atomically


def test_no_thread_of_the_worker_waits_on_standard_input(worker):
    found = Client(worker).call(Call("tests.test_platforms:standard_input", ()))
    assert not stat.S_ISFIFO(found)


def standard_input(_loaded):
    return os.fstat(0).st_mode


@pytest.mark.parametrize("refusals", [3, 10**6])
def test_a_file_that_a_page_has_open_is_replaced_once_it_closes(refusals, tmp_path, monkeypatch):
    path, replace, tries = tmp_path / "progress.json", Path.replace, []
    path.write_bytes(b"old")

    def as_on_windows(source, target):
        tries.append(source)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("time.sleep", lambda _: None)
    if refusals > 3:
        with pytest.raises(TomvizError, match="Access is denied"):
            write_atomically(path, b"new")
    else:
        write_atomically(path, b"new")
    assert path.read_bytes() == (b"old" if refusals > 3 else b"new")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "message",
    [
        "MPS backend out of memory (MPS allocated: 9 GB)",
        "Invalid buffer size: 12.00 GB",
        "Insufficient Memory (00000008:kIOGPUCommandBufferCallbackErrorOutOfMemory)",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes.",
    ],
)
def test_every_devices_lack_of_memory_halves_the_batch(message):
    def work(rows):
        if rows > 2:
            raise RuntimeError(message)
        return rows

    assert BatchSizer().fit(8, work) == 2


def test_streamlit_is_held_to_the_minor_version_whose_internals_are_used():
    (line,) = re.findall("^streamlit.*", (APP_ROOT / "requirements.txt").read_text(), re.MULTILINE)
    major, minor, *_ = map(int, version("streamlit").split("."))
    allowed = Requirement(line).specifier
    assert [f"{major}.{minor + step}.0" in allowed for step in (-1, 0, 1)] == [False, True, False]
