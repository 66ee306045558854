"""Texts that grow side by side, a token at a time, with what they share computed once."""

import copy
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor
from transformers import Cache, PreTrainedModel

from tomviz.serving.blocks import find_blocks, tapped
from tomviz.serving.prompts import shared_length

Ids = tuple[int, ...]


class Prefixes:
    """The keys and values of the last few texts, from which a conversation's next turn goes on."""

    def __init__(self, model: PreTrainedModel, size: int = 3) -> None:
        self._model = model
        self._size = size
        self._kept: OrderedDict[tuple[object, Ids], Cache] = OrderedDict()

    def cache_of(self, ids: Ids, adapter: object) -> Cache:
        """A cache that is the caller's to extend. `adapter` names the one that is hooked in."""
        starts = (kept for name, kept in self._kept if name == adapter and ids[: len(kept)] == kept)
        start = max(starts, key=len, default=())
        cache = self._kept.pop((adapter, start), None)
        if rest := ids[len(start) :]:
            tokens = torch.tensor([rest], device=self._model.device)
            output = self._model(tokens, cache=cache, use_cache=True, logits_to_keep=1)
            cache = output.cache
        assert cache is not None
        self._kept[adapter, ids] = cache
        if len(self._kept) > self._size:
            self._kept.popitem(last=False)
        return copy.deepcopy(cache)


class Rows:
    """Rows whose contexts start alike. Shorter ones are padded, out of attention's sight."""

    def __init__(
        self, model: PreTrainedModel, contexts: Sequence[Ids], prefixes: Prefixes, adapter: object
    ) -> None:
        self._model = model
        self._blocks = find_blocks(model)
        distinct = list(dict.fromkeys(contexts))
        shared = shared_length(min(distinct), max(distinct))
        self._cache = prefixes.cache_of(distinct[0][:shared], adapter)
        self._mask = torch.ones(1, shared, dtype=torch.long, device=model.device)
        if len(distinct) > 1:
            self.keep([0] * len(distinct))
            self._forward([context[shared:] for context in distinct])
        self.keep([distinct.index(context) for context in contexts])

    def step(self, tokens: Sequence[int], steering: Mapping[int, Tensor]) -> Tensor:
        """Logits, [rows, vocabulary], with `steering[layer]`, [rows, width], added to `tokens`."""
        taps = {layer: partial(_steer, vectors) for layer, vectors in steering.items()}
        with tapped(self._blocks, taps):
            return self._forward([(token,) for token in tokens])

    def keep(self, rows: Sequence[int]) -> None:
        index = torch.tensor(rows, device=self._mask.device)
        self._cache.reorder_cache(index)  # type: ignore[arg-type]
        self._mask = self._mask[index]

    def _forward(self, pieces: Sequence[Ids]) -> Tensor:
        width, device = max(map(len, pieces)), self._mask.device
        ids = torch.tensor([piece + (0,) * (width - len(piece)) for piece in pieces], device=device)
        real = torch.arange(width) < torch.tensor([len(piece) for piece in pieces])[:, None]
        self._mask = torch.cat([self._mask, real.to(self._mask)], dim=1)
        return self._model(
            ids,
            attention_mask=self._mask,
            position_ids=self._mask.cumsum(1)[:, -width:] - 1,
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        ).logits[:, -1]


def _steer(vectors: Tensor, residual: Tensor) -> Tensor:
    return residual + vectors.to(residual)[:, None]
