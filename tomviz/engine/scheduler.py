"""Sharing one model among many people's requests and a long job, on a single thread.

Live requests take turns with a step of every reply that is being generated. A background request
runs on a twin of the model, and after each block it lets any live work go first.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from tomviz.engine.activation_cache import open_caches
from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.engine import Engine
from tomviz.engine.huggingface.generation import Generation
from tomviz.engine.huggingface.kernels import make_halves
from tomviz.engine.huggingface.loader import Loaded, twin
from tomviz.engine.link import Ask, Drop, Tell, portable
from tomviz.engine.memory import release_gaps
from tomviz.engine.protocol import Generate, Priority

_GENERATIONS = 8  # replies in one pass; more would slow each to below reading speed on a CPU
_PREFIX_BYTES = 2**29
_IDLE_SECONDS = 1
_LINGER_SECONDS = 0.02  # a page's requests come in a chain, each soon after the last one's reply


class _DroppedError(Exception):
    """Ends a pass that nobody waits for."""


class Scheduler:
    def __init__(
        self, loaded: Loaded, inbox: SimpleQueue[Ask | Drop], send: Callable[[Tell], object]
    ) -> None:
        self._inbox, self._send, self._model = inbox, send, loaded.model
        caches, other = open_caches(), twin(loaded)
        self._engines = {
            Priority.LIVE: Engine(loaded, caches, _PREFIX_BYTES),
            Priority.BACKGROUND: Engine(other, caches),
        }
        self.ready = self._engines[Priority.LIVE].ready
        self._waiting: dict[int, Ask] = {}
        self._running: dict[Priority, int] = {}
        self._dropped: set[int] = set()
        self._generating: dict[int, Generation] = {}
        self._step_seconds = 0.0
        for block, its_twin in zip(*map(find_blocks, (loaded.model, other.model)), strict=True):
            block.register_forward_hook(lambda *_: self._stop_if_dropped(Priority.LIVE))
            its_twin.register_forward_hook(lambda *_: self._give_way())
        release_gaps()

    def serve(self) -> None:
        """Wait for a message, and then work until nothing is left."""
        idle = threading.Timer(_IDLE_SECONDS, self._prepare)
        idle.start()
        self._collect(None)
        idle.cancel()
        while self._waiting:
            self._serve_live()
            if ask := self._next(Priority.BACKGROUND):
                self._answer(ask)

    def _prepare(self) -> None:
        make_halves(self._model)
        release_gaps()

    def _give_way(self) -> None:
        self._serve_live()
        self._stop_if_dropped(Priority.BACKGROUND)

    def _serve_live(self) -> None:
        self._collect()
        while self._generating or self._next(Priority.LIVE):
            # Requests get about as much time as replies do, so that neither starves the other.
            until = time.monotonic() + self._step_seconds
            while ask := self._next(Priority.LIVE):
                self._answer(ask)
                if self._generating and time.monotonic() > until:
                    break
                self._collect(0 if self._next(Priority.LIVE) else _LINGER_SECONDS)
            if self._generating:
                self._step()
            self._collect()

    def _next(self, priority: Priority) -> Ask | None:
        is_full = priority is Priority.LIVE and len(self._generating) >= _GENERATIONS
        asks = (ask for ask in self._waiting.values() if ask.priority is priority)
        return next((a for a in asks if not (is_full and isinstance(a.request, Generate))), None)

    def _answer(self, ask: Ask) -> None:
        engine = self._engines[ask.priority]
        engine.sizer.halvings = ask.deaths
        self._running[ask.priority] = self._waiting.pop(ask.id).id
        with suppress(_DroppedError), self._reporting(ask.id):
            if ask.priority is Priority.LIVE and isinstance(ask.request, Generate):
                self._generating[ask.id] = engine.begin(ask.request)
            else:
                self._send(Tell(ask.id, engine.answer(ask.request)))
        del self._running[ask.priority]
        if ask.id in self._dropped:
            self._dropped.remove(ask.id)
            self._generating.pop(ask.id, None)

    def _step(self) -> None:
        generating, start = dict(self._generating), time.monotonic()
        with self._reporting(*generating):
            self._engines[Priority.LIVE].advance(list(generating.values()))
            for number, one in generating.items():
                self._send(Tell(number, one.replies if one.is_done else one.drafts))
                if one.is_done:
                    self._generating.pop(number, None)
        self._step_seconds = time.monotonic() - start

    @contextmanager
    def _reporting(self, *ids: int) -> Iterator[None]:
        """A failure ends these requests, and no others."""
        try:
            yield
        except _DroppedError:
            raise
        except Exception as error:
            for number in ids:
                self._generating.pop(number, None)
                self._send(Tell(number, portable(error)))

    def _stop_if_dropped(self, priority: Priority) -> None:
        self._collect()
        if self._running.get(priority) in self._dropped:
            raise _DroppedError

    def _collect(self, patience: float | None = 0) -> None:
        """Take in every message, waiting that many seconds for the first, or with None for ever."""
        with suppress(Empty):
            while True:
                message, patience = self._inbox.get(timeout=patience), 0
                if isinstance(message, Ask):
                    self._waiting[message.id] = message
                elif message.id in self._running.values():
                    self._dropped.add(message.id)
                else:
                    self._waiting.pop(message.id, None)
                    self._generating.pop(message.id, None)
