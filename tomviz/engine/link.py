"""A line to a worker process, the messages that cross it, and starting one on this machine."""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from tomviz.engine.memory import is_out_of_memory
from tomviz.engine.protocol import Priority, Request
from tomviz.errors import TomvizError

_ENVIRONMENT = {
    # glibc would hand each large tensor back to the system, and fault it in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    # Idle threads that spin for longer make everything crawl once two workers share the cores, and
    # those that sleep sooner must be woken for each product of a reply.
    "GOMP_SPINCOUNT": "100000",
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


@dataclass(frozen=True)
class Ask:
    """`deaths` counts the processes that died with it, most likely for lack of memory."""

    id: int
    request: Request
    priority: Priority
    deaths: int = 0


@dataclass(frozen=True)
class Drop:
    """Nobody waits for that request any more."""

    id: int


@dataclass(frozen=True)
class Tell:
    """That request's Drafts, its reply, or the exception that ended it."""

    id: int
    content: object


def portable(error: Exception) -> Exception:
    """An error that the supervisor can unpickle without importing torch."""
    if isinstance(error, TomvizError):
        return TomvizError(str(error))
    if is_out_of_memory(error):
        return TomvizError("The model ran out of memory. Try a smaller one, or `--dtype bfloat16`.")
    return RuntimeError("".join(["The worker failed.\n", *traceback.format_exception(error)]))


class BrokenLinkError(Exception):
    """The process at the other end is gone."""


class Link(Protocol):
    """One thread may send while another receives. Both raise BrokenLinkError after `close`."""

    def send(self, message: object) -> None: ...

    def receive(self) -> Any: ...

    def close(self) -> None: ...


class Child:
    """A worker process of our own, with `settings` in its environment."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            # -P keeps the user's folder off the path, where a file could shadow a library.
            [sys.executable, "-P", "-m", "tomviz.engine.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ENVIRONMENT, **os.environ, **settings},
            start_new_session=True,  # Ctrl-C is for the parent, which then closes the pipe
        )

    def send(self, message: object) -> None:
        assert self._process.stdin
        content = pickle.dumps(message)
        with _breaking():
            self._process.stdin.write(content)
            self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout
        with _breaking():
            return pickle.load(self._process.stdout)

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass


@contextmanager
def _breaking() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
        raise BrokenLinkError from error
