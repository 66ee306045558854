"""Drawing one line of a script, or one turn of a chat, token by token."""

import math
import re
from collections.abc import Sequence

import torch
from torch import Tensor

from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.protocol import Reply, Sampling

_CANDIDATES = 64
_SENTENCE_END = re.compile(r"(?:[^\W\d]{3}|[)*])[.!?][\"”]?$")  # and not "1." or "Dr."


class Sampler:
    """Draws one reply.

    The seed fixes a Gumbel draw for every step and token. Replies with one seed therefore part
    only where their probabilities do, whatever else is in the batch. If it `is_turn`, the reply
    is a chat's, which a control token ends. Otherwise it has none, and a line break ends it.
    """

    def __init__(
        self,
        loaded: Loaded,
        sampling: Sampling,
        seed: int,
        context: Sequence[int],
        is_turn: bool = False,
    ) -> None:
        self._tokenizer = loaded.tokenizer
        self._sampling = sampling
        self._noise = torch.Generator().manual_seed(seed)
        self._special = loaded.stop_tokens
        self._stops = loaded.stop_tokens if is_turn else frozenset()
        self._context = list(context)
        self._heard = f"{self._spell(self._context)}\n"
        self.tokens: list[int] = []
        self.surprisals: list[float] = []
        self.ended = False

    @property
    def text(self) -> str:
        # A character may be waiting for the rest of its bytes.
        text = self._spell(self.tokens).replace("\ufffd", "")
        return (text if self._stops else text.partition("\n")[0]).strip()

    @property
    def is_done(self) -> bool:
        count, enough = len(self.tokens), self._sampling.enough_tokens
        has_enough = enough is not None and count >= enough and _SENTENCE_END.search(self.text)
        return self.ended or bool(has_enough) or count >= self._sampling.max_tokens

    @property
    def reply(self) -> Reply:
        # Some tokenizers spell a word's leading space only after another token.
        last = self._context[-1:]
        said = self._spell(last + self.tokens).removeprefix(self._spell(last))
        gap = said.removesuffix(said.lstrip())
        return Reply(self.text, self.ended, tuple(self.tokens), tuple(self.surprisals), gap)

    def extend(self, logits: Tensor) -> int:
        """Draw from `logits`, [vocabulary], the first token that the rules allow."""
        gumbel = -torch.empty(len(logits)).exponential_(generator=self._noise).log()
        top = logits.topk(min(_CANDIDATES, len(logits)))
        scores = top.values / self._sampling.temperature + gumbel[top.indices]
        likely = top.values - top.values[0] >= math.log(self._sampling.min_p)
        drawn = top.indices[likely][scores[likely].argsort(descending=True)].tolist()
        candidates = drawn + top.indices[~likely].tolist()
        token = next(filter(self._allows, candidates), None)
        if token is None or token in self._stops:
            self.ended = True
            return candidates[0] if token is None else token
        self.tokens.append(token)
        is_complete = self._sampling.complete and re.search(self._sampling.complete, self.text)
        self.ended = bool(is_complete) or ("\n" in self._spell([token]) and not self._stops)
        return token

    def _allows(self, token: int) -> bool:
        if token in self._stops:
            return True
        text = self._spell([*self.tokens, token])
        line, ends, _ = text.partition("\n")
        # An empty line is part of any text, so this refuses that too.
        if token in self._special or (
            ends and not self._stops and f"{line.strip()}\n" in self._heard
        ):
            return False
        if self._sampling.forbidden and re.search(self._sampling.forbidden, text):
            return False
        return not self._repeats(token)

    def _repeats(self, token: int) -> bool:
        size, said = self._sampling.longest_repeat + 1, self._context + self.tokens
        run = [*said[1 - size :], token]
        return any(said[i : i + size] == run for i in range(len(said) - size + 1))

    def _spell(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))
