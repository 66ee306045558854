"""Texts that grow a token at a time, with whatever they share computed and kept once.

Their tokens are rows of a trie, and each sees only its own path. Rows of several forests can share
a pass, which is how different people's replies are batched.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.backends.huggingface.attention import Heads, attending
from tomviz.backends.huggingface.blocks import find_blocks, recording
from tomviz.backends.huggingface.kernels import from_halves
from tomviz.backends.huggingface.prefix_cache import Ids, Past
from tomviz.backends.huggingface.trie import Trie


class Forest:
    """Each context may grow by `to_come` tokens. `past` is a start of the first one."""

    def __init__(
        self, model: PreTrainedModel, contexts: Sequence[Ids], to_come: int, past: Past
    ) -> None:
        self.model, self._trie, self._first = model, Trie(), contexts[0]
        for ids in contexts:
            self._trie.add(ids)
        self._capacity = len(self._trie.tokens) + to_come * len(contexts)
        self._on_path = torch.zeros(len(contexts), self._capacity, dtype=torch.bool)
        self._owners: list[int] = []
        for owner, (path, fresh) in enumerate(zip(self._trie.paths, self._trie.fresh, strict=True)):
            self._on_path[owner, path] = True
            self._owners += [owner] * (fresh.stop - fresh.start)
        self._lengths = list(map(len, contexts))
        self._states: dict[int, Tensor] = {}
        self._read = 0
        for layer, states in past.states.items():
            self._store(layer, states)
        self._read = len(past.ids)

    @property
    def unread(self) -> int:
        """Rows of the contexts that `read_on` has yet to take."""
        return max(len(self._trie.tokens) - self._read, 0)

    @property
    def past(self) -> Past:
        """The first context's keys and values, once it has been read. No later row moves them."""
        return Past(self._first, self._states).cut(len(self._first))

    def read_on(self, rows: int, layers: Collection[int]) -> dict[int, Tensor]:
        """Read up to that many more rows of the contexts, as far up as the highest of `layers`.

        Returns those blocks' outputs, each [rows, width].
        """
        new = slice(self._read, self._read + min(rows, self.unread))
        slots = torch.arange(new.stop)
        hidden = ~self._on_path[self._owners[new], : new.stop] | (slots > slots[new, None])
        tokens, positions = self._trie.tokens[new], self._trie.positions[new]
        with recording(find_blocks(self.model), layers) as outputs:
            _forward(tokens, positions, [(self, hidden)])
        self._read = new.stop
        return outputs

    def _hidden_from(self, owners: Sequence[int]) -> Tensor:
        """[owners, rows]: what each one's next token can't see, if they come in this order."""
        own = torch.eye(len(owners), dtype=torch.bool)
        return ~torch.cat([self._on_path[list(owners), : self._read], own], dim=1)

    def _grow(self, owner: int) -> None:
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
class Leaf:
    """The growing end of one of a forest's texts."""

    forest: Forest
    owner: int


def grow(leaves: Sequence[Leaf], tokens: Sequence[int]) -> Tensor:
    """Logits, [leaves, vocabulary], after each takes its token. A forest's leaves are adjacent.

    A pass that fails leaves every forest as it was.
    """
    runs = [
        (forest, forest._hidden_from([leaf.owner for leaf in own]))
        for forest, own in groupby(leaves, lambda leaf: leaf.forest)
    ]
    logits = _forward(tokens, [leaf.forest._lengths[leaf.owner] for leaf in leaves], runs)
    for leaf in leaves:
        leaf.forest._grow(leaf.owner)
    return logits


def _forward(
    tokens: Sequence[int], positions: Sequence[int], runs: Sequence[tuple[Forest, Tensor]]
) -> Tensor:
    """Each run is a forest's share of the rows, and which of its rows are hidden from them."""
    model = runs[0][0].model
    masks = [hidden.to(model.device) for _, hidden in runs]

    def attend(heads: Heads) -> Tensor:
        fresh, start, outputs = torch.stack([heads.key, heads.value]), 0, []
        for (forest, _), hidden in zip(runs, masks, strict=True):
            rows = slice(start, start := start + len(hidden))
            keys, values = forest._store(heads.layer, fresh[:, :, rows])
            outputs.append(heads.attend_to(rows, keys, values, hidden))
        return torch.cat(outputs, dim=2)

    ids, position_ids = torch.tensor([[tokens], [positions]], device=model.device)
    with attending(model, attend), from_halves():
        return model(ids, position_ids=position_ids, use_cache=False).logits[0]
