"""The one way to ask things of a model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

import numpy as np

from tomviz.artifacts.jobs import Job
from tomviz.backends.latentqa_protocol import Answer
from tomviz.backends.protocol import (
    Capture,
    Chat,
    Checkpoint,
    Complete,
    Decode,
    Embed,
    Encode,
    Generate,
    GetUsage,
    Peek,
    Priority,
    Prompt,
    Question,
    Reading,
    Ready,
    Reply,
    Request,
    Score,
    Scores,
    Tokenise,
    Tokens,
    Trace,
    Traced,
    Training,
    Usage,
)
from tomviz.runtime.supervisor import Worker

_PULSE_SECONDS = 0.05
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Client:
    """Typed, blocking calls to a worker, all at one priority.

    `pulse` is called before each request, and while it waits. What it raises drops the request.
    """

    def __init__(
        self,
        worker: Worker,
        priority: Priority = Priority.LIVE,
        pulse: Callable[[], object] = lambda: None,
    ) -> None:
        self._worker = worker
        self._priority = priority
        self._pulse = pulse
        self._abandoned = False

    @classmethod
    def for_job(cls, worker: Worker, job: Job) -> Self:
        return cls(worker, Priority.BACKGROUND, job.stop_if_cancelled)

    @property
    def ready(self) -> Ready:
        return self._worker.wait()

    def encode(self, questions: Iterable[Question]) -> list[Prompt | None]:
        return self.call(Encode(tuple(questions)))

    def decode(self, ids: Iterable[int]) -> list[str]:
        return self.call(Decode(tuple(map(int, ids))))

    def capture(self, prompts: Iterable[Prompt], to_edit: Iterable[Prompt] = ()) -> list[Reading]:
        return self.call(Capture(tuple(prompts), frozenset(to_edit)))

    def score(
        self,
        prompt: Prompt,
        layers: np.ndarray,
        deltas: np.ndarray,
        top_k: int = 1,
        plain: bool = False,
    ) -> Scores:
        return self.call(Score(prompt, layers, deltas.astype(np.float32), top_k, plain))

    def tokenise(self, lines: Iterable[str]) -> Tokens:
        return self.call(Tokenise(tuple(lines)))

    def trace(self, lines: Iterable[str], layers: Iterable[int], growing: bool = False) -> Traced:
        return self.call(Trace(tuple(lines), tuple(layers), growing))

    def generate(
        self, request: Generate, watch: Callable[[tuple[str, ...]], object] = lambda _: None
    ) -> list[Reply]:
        """`watch` is shown the branches' texts as they grow, if they are live."""
        return self.call(request, watch)

    def complete(self, chats: Iterable[Chat], max_tokens: int) -> list[str]:
        return self.call(Complete(tuple(chats), max_tokens))

    def peek(self, chats: Iterable[Chat], layer: int) -> np.ndarray:
        return self.call(Peek(tuple(chats), layer))

    def teach(self, request: Training) -> Checkpoint:
        return self.call(request)

    def answer(self, request: Answer) -> list[str]:
        return self.call(request)

    def embed(self, embedder: str, texts: Iterable[str]) -> np.ndarray:
        """[texts, the embedder's width]"""
        return self.call(Embed(embedder, tuple(texts)))

    def usage(self) -> Usage:
        return self.call(GetUsage())

    def map(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """`work`'s outcomes in order, with enough under way to keep a cluster busy."""
        if (width := self._worker.capacity) == 1:
            yield from map(work, items)
            return
        under_way: deque[Future[Outcome]] = deque()
        with ThreadPoolExecutor(width) as threads:
            try:
                for item in items:
                    under_way.append(threads.submit(work, item))
                    if len(under_way) > width:
                        yield under_way.popleft().result()
                yield from (future.result() for future in under_way)
            finally:
                self._abandoned = True
                threads.shutdown(cancel_futures=True)
                self._abandoned = False

    def call(
        self, request: Request, watch: Callable[[tuple[str, ...]], object] = lambda _: None
    ) -> Any:
        """The worker's reply to any request."""
        self._pulse()
        pending = self._worker.submit(request, self._priority)
        try:
            while not pending.done():
                if self._abandoned:
                    raise CancelledError
                self._pulse()
                if pending.drafts.texts:
                    watch(pending.drafts.texts)
                pending.news.wait(_PULSE_SECONDS)
                pending.news.clear()
            return pending.result()
        finally:
            pending.cancel()
