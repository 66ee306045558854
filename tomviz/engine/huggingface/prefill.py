"""Starting texts and feeding them tokens: packed together where the model allows, or one by one."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.engine.forward import Ids
from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.decode import PackedText, SharedKVCache, decode_step
from tomviz.engine.huggingface.prefix_cache import Prefix, PrefixCache
from tomviz.engine.huggingface.trie import Trie
from tomviz.engine.memory import BatchSizer

ROWS_A_PASS = 256


class PlainText:
    """A text with the model's own key-value cache, which suits any model but shares nothing."""

    def __init__(self, model: PreTrainedModel, context: Ids) -> None:
        self._model = model
        self._cache: Any = None
        if context:
            self.feed(context)

    def feed(self, tokens: Sequence[int]) -> Tensor:
        """The next token's logits, [1, vocabulary]."""
        ids = torch.tensor([tokens], device=self._model.device)
        output = self._model(ids, cache=self._cache, use_cache=True, logits_to_keep=1)
        self._cache = output.cache
        return output.logits[:, -1]


Text = PackedText | PlainText


class Prefiller:
    """Runs texts from where the prefix cache leaves off, unless they'd pass `packed_tokens`."""

    def __init__(
        self, model: PreTrainedModel, packed_tokens: float, prefixes: PrefixCache, sizer: BatchSizer
    ) -> None:
        self._model = model
        self._packed_tokens = packed_tokens
        self._prefixes = prefixes
        self._sizer = sizer

    def packs(self, tokens: int) -> bool:
        return tokens <= self._packed_tokens

    def start(self, contexts: Sequence[Ids], to_come: int, kind: Hashable = None) -> list[Text]:
        """Read the contexts, under whatever hooks are on and `kind` names."""
        if not self.packs(max(map(len, contexts)) + to_come):
            return [PlainText(self._model, context) for context in contexts]
        prefix = self._prefixes.start_of(kind, contexts[0])
        cache = SharedKVCache(self._model, contexts, to_come, prefix)
        last = [len(find_blocks(self._model)) - 1]
        while cache.unread:
            self._sizer.fit(ROWS_A_PASS, partial(cache.prefill, layers=last))
        self._prefixes.keep(kind, cache.prefix)
        return [PackedText(cache, owner) for owner in range(len(contexts))]

    def read(
        self, texts: Sequence[Ids], layers: tuple[int, ...]
    ) -> tuple[Trie, Tensor, Mapping[int, Tensor]]:
        """The texts' trie, its block outputs, [layers, rows, width], and the first one's states."""
        prefix = self._prefixes.start_of(layers, texts[0])
        cache = SharedKVCache(self._model, texts, 0, prefix)
        pieces = [prefix.outputs] if prefix.ids else []
        while cache.unread:
            pieces.append(self._sizer.fit(ROWS_A_PASS, partial(cache.prefill, layers=layers)))
        outputs = {at: torch.cat([piece[at].cpu() for piece in pieces]) for at in layers}
        kept = Prefix(texts[0], cache.prefix.states, outputs).cut(len(texts[0]))
        self._prefixes.keep(layers, kept)
        return cache.trie, torch.stack([outputs[layer] for layer in layers]), kept.states


def rows_a_pass(texts: Sequence[Text]) -> int:
    """How many of these can be fed together."""
    return ROWS_A_PASS if isinstance(texts[0], PackedText) else 1


def feed(texts: Sequence[Text], tokens: Sequence[int]) -> Tensor:
    """Logits, [texts, vocabulary], after each takes its token, in one pass."""
    match texts:
        case [PlainText() as text]:
            return text.feed(tokens)
        case _:
            return decode_step([text for text in texts if isinstance(text, PackedText)], tokens)
