"""The one way to ask things of a model."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait
from typing import Any

import numpy as np

from tomviz.serving.latentqa.protocol import Answer
from tomviz.serving.protocol import (
    Capture,
    Chat,
    Complete,
    Decode,
    Embed,
    Encode,
    Generate,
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
    Taught,
    Teaching,
    Tokenise,
    Tokens,
    Trace,
    Traced,
)
from tomviz.serving.supervisor import Worker

# Edits in one request. A live request waits for at most one batch, which takes a few seconds.
_PACKED_BATCH = 384
_PLAIN_BATCH = 8
_DRAFT_SECONDS = 0.05


class Client:
    """Typed, blocking calls to a worker, all at one priority."""

    def __init__(self, worker: Worker, priority: Priority = Priority.LIVE) -> None:
        self._worker = worker
        self._priority = priority

    @property
    def ready(self) -> Ready:
        return self._worker.wait()

    def encode(self, questions: Iterable[Question]) -> list[Prompt | None]:
        return self._call(Encode(tuple(questions)))

    def decode(self, ids: Iterable[int]) -> list[str]:
        return self._call(Decode(tuple(map(int, ids))))

    def capture(self, prompts: Iterable[Prompt], to_edit: Iterable[Prompt] = ()) -> list[Reading]:
        return self._call(Capture(tuple(prompts), frozenset(to_edit)))

    def score(
        self,
        prompt: Prompt,
        layers: np.ndarray,
        deltas: np.ndarray,
        top_k: int = 1,
        plain: bool = False,
        between_batches: Callable[[], object] = lambda: None,
    ) -> Scores:
        """Score edits in batches, between which other requests get their turn."""
        packed = not plain and len(prompt.ids) <= self._worker.wait().packed_tokens
        size = _PACKED_BATCH if packed else _PLAIN_BATCH
        order, batches = np.argsort(layers, kind="stable"), []
        for batch in np.array_split(order, -(-len(order) // size)):
            between_batches()
            request = Score(prompt, layers[batch], deltas[batch].astype(np.float32), top_k, plain)
            batches.append(self._call(request))
        return Scores.gather(batches, np.argsort(order))

    def tokenise(self, lines: Iterable[str]) -> Tokens:
        return self._call(Tokenise(tuple(lines)))

    def trace(self, lines: Iterable[str], layers: Iterable[int]) -> Traced:
        return self._call(Trace(tuple(lines), tuple(layers)))

    def generate(
        self, request: Generate, watch: Callable[[tuple[str, ...]], object] = lambda _: None
    ) -> list[Reply]:
        """`watch` is shown the branches' texts as they grow."""
        pending = self._worker.submit(request, self._priority)
        while wait([pending], _DRAFT_SECONDS).not_done:
            if pending.drafts.texts:
                watch(pending.drafts.texts)
        return pending.result()

    def complete(self, chats: Iterable[Chat], max_tokens: int) -> list[str]:
        return self._call(Complete(tuple(chats), max_tokens))

    def peek(self, chats: Iterable[Chat], layer: int) -> np.ndarray:
        return self._call(Peek(tuple(chats), layer))

    def teach(self, request: Teaching) -> Taught:
        return self._call(request)

    def answer(self, request: Answer) -> list[str]:
        return self._call(request)

    def embed(self, embedder: str, texts: Iterable[str]) -> np.ndarray:
        """[texts, the embedder's width]"""
        return self._call(Embed(embedder, tuple(texts)))

    def _call(self, request: Request) -> Any:
        return self._worker.submit(request, self._priority).result()
