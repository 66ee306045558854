"""Starting a worker process, feeding it by priority, and starting it again if it dies."""

import itertools
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import PriorityQueue
from typing import Any, Self

from tomviz.errors import TomvizError
from tomviz.serving.protocol import (
    Drafts,
    Loading,
    ModelSpec,
    Priority,
    Ready,
    Request,
)

_ENVIRONMENT = {
    # glibc would hand each large tensor back to the system, and fault it in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    # Idle threads that spin for long make everything crawl once two workers share the cores.
    "GOMP_SPINCOUNT": "10000",
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
_PIPE_BROKE = (EOFError, OSError, pickle.UnpicklingError)


class Pending(Future[Any]):
    """A reply that is on its way. `drafts` follows a generation as it streams."""

    drafts = Drafts(())


class Worker:
    """A model in a process of its own, safe to share between threads.

    Loading starts at once, and `status` follows it. A process that dies is started again.
    Without `cached`, it neither reads nor writes activations on disk.
    """

    def __init__(self, spec: ModelSpec, cached: bool = True) -> None:
        self.spec = spec
        self._settings = {} if cached else {"TOMVIZ_CACHE_GB": "0"}
        self.status: Loading | Ready | Exception = Loading("Starting the model")
        self._queue: PriorityQueue[tuple[int, int, Request | None, Pending]] = PriorityQueue()
        self._arrivals = itertools.count()
        self._closed = False
        self._closing = threading.Lock()
        self._process = self._spawn()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def wait(self, watch: Callable[[Loading], object] = lambda _: None) -> Ready:
        """Block until the model is loaded, telling `watch` how that goes."""
        while isinstance(status := self.status, Loading):
            watch(status)
            time.sleep(0.1)
        if isinstance(status, Exception):
            raise status
        return status

    def submit(self, request: Request, priority: Priority = Priority.LIVE) -> Pending:
        """Queue a request. Cancelling the future drops it, unless it has begun."""
        future = Pending()
        with self._closing:
            if self._closed:
                future.set_exception(self._unloaded())
            else:
                self._queue.put((priority, next(self._arrivals), request, future))
        return future

    def close(self) -> None:
        with self._closing:
            self._closed = True
            self._process.kill()
            self._queue.put((max(Priority) + 1, next(self._arrivals), None, Pending()))
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _spawn(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            # -P keeps the user's folder off the path, where a file could shadow a library.
            [sys.executable, "-P", "-m", "tomviz.serving.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ENVIRONMENT, **os.environ, **self._settings},
            start_new_session=True,  # Ctrl-C is for the parent, which then closes the pipe
        )

    def _serve(self) -> None:
        self._load()
        while True:
            *_, request, future = self._queue.get()
            if request is None:
                return self._reap()
            if future.set_running_or_notify_cancel():
                reply = self._ask(request, future)
                (future.set_exception if isinstance(reply, Exception) else future.set_result)(reply)

    def _load(self) -> None:
        try:
            self._send(self.spec)
            while isinstance(self.status, Loading):
                self.status = self._receive()
        except _PIPE_BROKE:
            self.status = self._unloaded() if self._closed else self._died()

    def _ask(self, request: Request, pending: Pending) -> Any:
        # Requests change nothing, so one that was cut short is safe to send again.
        for _attempt in range(2):
            if isinstance(self.status, Exception):
                return self.status
            try:
                self._send(request)
                while isinstance(reply := self._receive(), Drafts):
                    pending.drafts = reply
                return reply
            except _PIPE_BROKE:
                self._restart()
        return self._died()

    def _restart(self) -> None:
        self._reap()
        with self._closing:
            if self._closed:
                self.status = self._unloaded()
                return
            self.status = Loading("Restarting the model")
            self._process = self._spawn()
        self._load()

    def _reap(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def _send(self, message: object) -> None:
        assert self._process.stdin
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def _receive(self) -> Any:
        assert self._process.stdout
        return pickle.load(self._process.stdout)

    def _died(self) -> TomvizError:
        return TomvizError(
            f"The process that runs {self.spec.name} stopped, most likely for lack of memory. "
            "Close other programs, or choose a smaller model."
        )

    def _unloaded(self) -> TomvizError:
        return TomvizError(f"{self.spec.name} was unloaded. Try again to load it.")
