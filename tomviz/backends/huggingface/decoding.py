"""Starting texts and feeding them tokens: in a forest where the model allows, or one by one."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.backends.huggingface.blocks import find_blocks
from tomviz.backends.huggingface.prefix_cache import Ids, Past, Prefixes
from tomviz.backends.huggingface.shared_decoding import Forest, Leaf, grow
from tomviz.backends.memory import Room

ROWS_A_PASS = 256


class Strand:
    """A text with the model's own cache, which suits any model but shares nothing."""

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


Text = Leaf | Strand


class Grower:
    """Texts that would outgrow `packed_tokens` become strands."""

    def __init__(
        self, model: PreTrainedModel, packed_tokens: float, prefixes: Prefixes, room: Room
    ) -> None:
        self._model = model
        self._packed_tokens = packed_tokens
        self._prefixes = prefixes
        self._room = room

    def packs(self, tokens: int) -> bool:
        return tokens <= self._packed_tokens

    def start(self, contexts: Sequence[Ids], to_come: int, kind: Hashable = None) -> list[Text]:
        """Read the contexts, under whatever hooks are on and `kind` names."""
        if not self.packs(max(map(len, contexts)) + to_come):
            return [Strand(self._model, context) for context in contexts]
        forest = Forest(self._model, contexts, to_come, self._prefixes.start_of(kind, contexts[0]))
        last = [len(find_blocks(self._model)) - 1]
        while forest.unread:
            self._room.fit(ROWS_A_PASS, partial(forest.read_on, layers=last))
        self._prefixes.keep(kind, forest.past)
        return [Leaf(forest, owner) for owner in range(len(contexts))]

    def outputs(self, ids: Ids, layers: tuple[int, ...]) -> Tensor:
        """[layers, tokens, width] for a text that packs, paying only for what is new in it."""
        past = self._prefixes.start_of(layers, ids)
        forest, pieces = Forest(self._model, [ids], 0, past), [past.outputs] if past.ids else []
        while forest.unread:
            pieces.append(self._room.fit(ROWS_A_PASS, partial(forest.read_on, layers=layers)))
        outputs = {at: torch.cat([piece[at].cpu() for piece in pieces]) for at in layers}
        self._prefixes.keep(layers, Past(ids, forest.past.states, outputs))
        return torch.stack([outputs[layer] for layer in layers])


def rows_a_pass(texts: Sequence[Text]) -> int:
    """How many of these can be fed together."""
    return ROWS_A_PASS if isinstance(texts[0], Leaf) else 1


def feed(texts: Sequence[Text], tokens: Sequence[int]) -> Tensor:
    """Logits, [texts, vocabulary], after each takes its token, in one pass."""
    match texts:
        case [Strand() as strand]:
            return strand.feed(tokens)
        case _:
            return grow([text for text in texts if isinstance(text, Leaf)], tokens)
