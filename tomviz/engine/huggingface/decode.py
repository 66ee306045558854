"""Decoding many texts at once, with whatever they share computed and kept once.

Their tokens are rows of a trie, and each sees only its own path. Rows of several caches can share
a pass, which is how different people's replies are batched.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count, groupby

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.engine.forward import Ids
from tomviz.engine.huggingface.attention import Heads, attending
from tomviz.engine.huggingface.blocks import find_blocks, recording
from tomviz.engine.huggingface.kernels import from_halves
from tomviz.engine.huggingface.prefix_cache import Prefix
from tomviz.engine.huggingface.trie import Trie


class SharedKVCache:
    """Keys and values for contexts that `to_come` tokens may follow. `prefix` starts the first."""

    def __init__(
        self, model: PreTrainedModel, contexts: Sequence[Ids], to_come: int, prefix: Prefix
    ) -> None:
        self.model, self.trie, self._first = model, Trie(contexts), contexts[0]
        self._capacity = len(self.trie.tokens) + to_come * len(contexts)
        self._on_path = torch.zeros(len(contexts), self._capacity, dtype=torch.bool)
        self._owners: list[int] = []
        for owner, (path, fresh) in enumerate(zip(self.trie.paths, self.trie.fresh, strict=True)):
            self._on_path[owner, path] = True
            self._owners += [owner] * (fresh.stop - fresh.start)
        self._lengths = list(map(len, contexts))
        self._states: dict[int, Tensor] = {}
        self._read = 0
        for layer, states in prefix.states.items():
            self._store(layer, states)
        self._read = len(prefix.ids)

    @property
    def unread(self) -> int:
        """Rows of the contexts that `prefill` has yet to take."""
        return max(len(self.trie.tokens) - self._read, 0)

    @property
    def prefix(self) -> Prefix:
        """The first context's keys and values, once it has been read. No later row moves them."""
        return Prefix(self._first, self._states).cut(len(self._first))

    def prefill(self, rows: int, layers: Collection[int]) -> dict[int, Tensor]:
        """Read up to that many more rows of the contexts, as far up as the highest of `layers`.

        Returns those blocks' outputs, each [rows, width].
        """
        new = slice(self._read, self._read + min(rows, self.unread))
        slots = torch.arange(new.stop)
        hidden = ~self._on_path[self._owners[new], : new.stop] | (slots > slots[new, None])
        tokens, positions = self.trie.tokens[new], self.trie.positions[new]
        with recording(find_blocks(self.model), layers) as outputs:
            _forward(tokens, positions, [(self, hidden)])
        self._read = new.stop
        return outputs

    def _hidden_from(self, owners: Sequence[int]) -> Tensor:
        """[owners, rows]: what each one's next token can't see, if they come in this order."""
        own = (torch.tensor(owners)[:, None] == torch.tensor(owners)).tril()
        return ~torch.cat([self._on_path[list(owners), : self._read], own], dim=1)

    def _append(self, owner: int) -> None:
        self._on_path[owner, self._read] = True
        self._lengths[owner] += 1
        self._read += 1

    def _store(self, layer: int, fresh: Tensor) -> Tensor:
        """Write states after those that have been read, and return them all."""
        if layer not in self._states:
            self._states[layer] = fresh.new_empty(*fresh.shape[:2], self._capacity, fresh.shape[3])
        stop = self._read + fresh.shape[2]
        self._states[layer][:, :, self._read : stop] = fresh
        return self._states[layer][:, :, :stop]


@dataclass(frozen=True)
class PackedText:
    """One of the texts in a shared cache."""

    cache: SharedKVCache
    owner: int


def decode_step(texts: Sequence[PackedText], tokens: Sequence[int]) -> Tensor:
    """Logits, [texts, vocabulary], after each takes its token. A cache's texts are adjacent.

    A text that comes several times takes its tokens in turn. A pass that fails leaves every cache
    as it was.
    """
    runs = [
        (cache, cache._hidden_from([text.owner for text in own]))
        for cache, own in groupby(texts, lambda text: text.cache)
    ]
    counts = {text: count(text.cache._lengths[text.owner]) for text in texts}
    logits = _forward(tokens, [next(counts[text]) for text in texts], runs)
    for text in texts:
        text.cache._append(text.owner)
    return logits


def _forward(
    tokens: Sequence[int], positions: Sequence[int], runs: Sequence[tuple[SharedKVCache, Tensor]]
) -> Tensor:
    """Each run is a cache's share of the rows, and which of its rows are hidden from them."""
    model = runs[0][0].model
    masks = [hidden.to(model.device) for _, hidden in runs]

    def attend(heads: Heads) -> Tensor:
        fresh, start, outputs = torch.stack([heads.key, heads.value]), 0, []
        for (cache, _), hidden in zip(runs, masks, strict=True):
            rows = slice(start, start := start + len(hidden))
            keys, values = cache._store(heads.layer, fresh[:, :, rows])
            outputs.append(heads.attend_to(rows, keys, values, hidden))
        return torch.cat(outputs, dim=2)

    ids, position_ids = torch.tensor([[tokens], [positions]], device=model.device)
    with attending(model, attend), from_halves(model):
        return model(ids, position_ids=position_ids, use_cache=False).logits[0]
