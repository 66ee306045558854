"""The one way to ask things of a model."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from copy import copy
from typing import Any, TypeVar

import numpy as np

from tomviz.core.sites import EVERY, Add, Edit, Site
from tomviz.core.text import Messages, Text
from tomviz.engine.forward import Cache, Differentiate, Forward, Ids, Input, Outputs, Slopes
from tomviz.engine.latentqa import Answer
from tomviz.engine.protocol import (
    ApplyTemplate,
    Checkpoint,
    Complete,
    Conversation,
    Decode,
    Embed,
    Encode,
    Generate,
    GetUsage,
    NextTokens,
    Priority,
    Prompt,
    Question,
    Reading,
    Ready,
    Reply,
    Request,
    Scores,
    Spell,
    Tokenise,
    Tokens,
    Traced,
    Training,
    Usage,
)
from tomviz.engine.supervisor import Worker

_PULSE_SECONDS = 0.05
_TOP_K = 5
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
        self._replies: dict[bytes, Any] | None = None

    @property
    def ready(self) -> Ready:
        return self._worker.wait()

    def encode(self, questions: Iterable[Question]) -> list[Prompt | None]:
        return self.call(Encode(tuple(questions)))

    def decode(self, ids: Iterable[int]) -> list[str]:
        return self.call(Decode(tuple(map(int, ids))))

    def tokenise(self, lines: Iterable[str]) -> Tokens:
        return self.call(Tokenise(tuple(lines)))

    def spell(self, prompts: Iterable[str | Messages], answers: Iterable[str] = ()) -> list[Text]:
        return self.call(Spell(tuple(prompts), tuple(answers)))

    def log_odds(
        self, ids: Ids, answers: Sequence[Ids], variants: Sequence[Sequence[Edit]]
    ) -> np.ndarray:
        """Of the first whole answer over the second, [2, variants]: unedited, and under each."""
        (found,) = self.forward(Forward([Input(ids, answers, variants)], cache=Cache.PREFIX))
        sums = np.stack([found.unedited, found.logprobs]).astype(float)
        return sums[..., 0] - sums[..., 1]

    def differentiate(self, request: Differentiate) -> dict[str, Slopes]:
        return self.call(request)

    def forward(self, request: Forward) -> list[Outputs]:
        """Read or edit activations, and score continuations. The next four are uses of this."""
        return self.call(request)

    def capture(self, prompts: Iterable[Prompt], to_edit: Iterable[Prompt] = ()) -> list[Reading]:
        """Read each prompt's last token, and keep what editing those in `to_edit` will need."""
        prompts, kept = list(prompts), set(to_edit)
        inputs = [Input(p.ids, p.continuations, keep_context=p in kept) for p in prompts]
        self.ready.check_length("A story", max((len(one.ids) for one in inputs), default=0))
        found = self.forward(Forward(inputs, Site(EVERY), _TOP_K))
        return [
            Reading(own.activations[0, :, 0], _next_tokens(prompt, own))
            for prompt, own in zip(prompts, found, strict=True)
        ]

    def score(
        self,
        prompt: Prompt,
        layers: np.ndarray,
        deltas: np.ndarray,
        top_k: int = 1,
        plain: bool = False,
    ) -> Scores:
        """Edit i adds `deltas[i]` to block `layers[i]`'s output at the last token."""
        edits = zip(layers.tolist(), deltas.astype(np.float32), strict=True)
        variants = [[Add(Site(layer), delta)] for layer, delta in edits]
        edited = Input(prompt.ids, prompt.continuations, variants)
        (found,) = self.forward(Forward([edited], top_k=top_k, plain=plain))
        return Scores(prompt.scores(found.unedited), _next_tokens(prompt, found))

    def trace(self, lines: Iterable[str], layers: Iterable[int], growing: bool = False) -> Traced:
        """Read every token. A `growing` text is kept in memory for its next turn, if it packs."""
        tokens = self.tokenise(lines)
        self.ready.check_length("A dialogue", len(tokens.ids))
        packs = len(tokens.ids) <= self.ready.packed_tokens
        read, cache = Site(tuple(layers), EVERY), Cache.PREFIX if growing and packs else Cache.HALF
        (found,) = self.forward(Forward([Input(tokens.ids)], read, cache=cache))
        return Traced(tokens, found.activations[0])

    def peek(self, conversations: Iterable[Conversation], layer: int) -> np.ndarray:
        """Block `layer`'s output as the model is about to reply, [conversations, width]."""
        inputs = [Input(ids) for ids in self.call(ApplyTemplate(tuple(conversations)))]
        found = self.forward(Forward(inputs, Site(layer), cache=Cache.PREFIX))
        return np.stack([own.activations[0, 0, 0] for own in found])

    def generate(
        self, request: Generate, watch: Callable[[tuple[str, ...]], object] = lambda _: None
    ) -> list[Reply]:
        """`watch` is shown the branches' texts as they grow, if they are live."""
        return self.call(request, watch)

    def complete(self, conversations: Iterable[Conversation], max_tokens: int) -> list[str]:
        return self.call(Complete(tuple(conversations), max_tokens))

    def train(self, request: Training) -> Checkpoint:
        return self.call(request)

    def answer(self, request: Answer) -> list[str]:
        return self.call(request)

    def embed(self, embedder: str, texts: Iterable[str]) -> np.ndarray:
        """[texts, the embedder's width]"""
        return self.call(Embed(embedder, tuple(texts)))

    def usage(self) -> Usage:
        return self.call(GetUsage())

    def remembering(self) -> "Client":
        """A client that answers a request it has had before from its own memory."""
        twin = copy(self)
        twin._replies = {}
        return twin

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
        if self._replies is None:
            return self._ask(request, watch)
        if (key := pickle.dumps(request)) not in self._replies:
            self._replies[key] = self._ask(request, watch)
        return self._replies[key]

    def _ask(self, request: Request, watch: Callable[[tuple[str, ...]], object]) -> Any:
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


def _next_tokens(prompt: Prompt, outputs: Outputs) -> NextTokens:
    return NextTokens(prompt.scores(outputs.logprobs), outputs.top_ids, outputs.top_logprobs)
