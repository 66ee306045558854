"""A real dashboard on a free port, and a real Chromium to use it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from tomviz.errors import TomvizError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_HOST = "127.0.0.1"


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Popen
    log: Path


def chromium() -> str | None:
    """Its path, if it and Playwright are both installed."""
    paths = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, paths), None) if find_spec("playwright") else None


@contextmanager
def browsing() -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=["--disable-gpu"])


def serving(folder: Path, *options: str, **environment: str) -> AbstractContextManager[Server]:
    """`tomviz serve`, once it listens, with its working cache and its log in `folder`."""
    return _running(folder, ["tomviz", "serve", "--no-browser", *options, "--port"], environment)


def serving_nothing(folder: Path) -> AbstractContextManager[Server]:
    """The least that a Streamlit app can be."""
    (folder / "nothing.py").write_text("import streamlit\nstreamlit.title('Nothing')\n")
    settings = [f"--server.address={_HOST}", "--server.headless=1", "--browser.gatherUsageStats=0"]
    return _running(folder, ["streamlit", "run", "nothing.py", *settings, "--server.port"], {})


def free_port() -> int:
    with socket.create_server((_HOST, 0)) as free:
        return free.getsockname()[1]


@contextmanager
def _running(folder: Path, command: list[str], environment: dict[str, str]) -> Iterator[Server]:
    """`command` is a module and its arguments, which the port follows."""
    port = free_port()
    with (log := folder / "log").open("w") as output:
        process = psutil.Popen(
            [sys.executable, "-m", *command, str(port)],
            cwd=folder,
            env={**os.environ, "TOMVIZ_CACHE": str(folder / "cache"), **environment},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        while not _answers(port):
            if process.poll() is not None:
                raise TomvizError(f"The dashboard didn't start: {log.read_text().strip()}")
            time.sleep(0.02)
        yield Server(f"http://{_HOST}:{port}", process, log)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection((_HOST, port), timeout=1) as connection:
        connection.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
        return bool(connection.recv(1))
    return False
