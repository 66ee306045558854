"""The decoder's pass: activations written over placeholders, and many questions after them.

Every question sees the placeholders of its own lines and nothing of the other questions, at the
positions that it would have if it were asked alone. So one pass serves them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DynamicCache

from tomviz.backends.huggingface.blocks import find_blocks, tapped
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.lora import Adapter, adapted
from tomviz.backends.latentqa_protocol import DecoderExample
from tomviz.backends.protocol import Tokens

MARKS = "marks"
"""Among a decoder's weights: [2, width], added to each activation to say whose turn it is from."""


@dataclass
class _Layout:
    """Each token's id and position, its query's number or -1, and how many placeholders it sees."""

    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    seen: list[int] = field(default_factory=list)

    @classmethod
    def of_placeholders(cls, ids: Sequence[int]) -> Self:
        count = range(len(ids))
        return cls(list(ids), list(count), [-1] * len(ids), [n + 1 for n in count])

    def append(self, owner: int, seen: int, ids: Sequence[int]) -> int:
        """Add to a query, and return the row of its last token."""
        start = seen + self.owners.count(owner)
        self.ids += ids
        self.positions += range(start, start + len(ids))
        self.owners += [owner] * len(ids)
        self.seen += [seen] * len(ids)
        return len(self.ids) - 1

    def visible(self, first_row: int) -> Tensor:
        """[rows from `first_row` on, all rows]"""
        rows, owners, seen = torch.arange(len(self.ids)), *torch.tensor([self.owners, self.seen])
        own = (owners[first_row:, None] == owners) & (rows[first_row:, None] >= rows)
        return own | (rows < seen[first_row:, None])


class Decoder:
    """The target's own model under other adapter weights, so that the two share their memory."""

    def __init__(self, loaded: Loaded, weights: Adapter) -> None:
        self._model = loaded.model
        self._tokenizer = loaded.tokenizer
        self._blocks = find_blocks(loaded.model)
        self._weights = weights

    def loss(self, example: DecoderExample, text: Tokens, residuals: Tensor | None) -> Tensor:
        """Cross-entropy of the answers' tokens alone. `residuals` is [tokens, width]."""
        layout, seen = self._start(example, text)
        rows: list[int] = []
        targets: list[int] = []
        for owner, query in enumerate(example.queries):
            answer = self._encode(query.answer)
            last = layout.append(owner, seen[owner], self._encode(query.question) + answer[:-1])
            rows += range(last + 1 - len(answer), last + 1)
            targets += answer
        logits = self._read(layout, self._patch(example, text, residuals), rows, use_cache=False)
        return nn.functional.cross_entropy(logits.float(), torch.tensor(targets).to(logits.device))

    @torch.inference_mode()
    def answer(
        self, example: DecoderExample, text: Tokens, residuals: Tensor | None, max_tokens: int
    ) -> list[str]:
        layout, seen = self._start(example, text)
        patch = self._patch(example, text, residuals)
        said: list[list[int]] = [[] for _ in example.queries]
        coming = {
            owner: self._encode(query.question) for owner, query in enumerate(example.queries)
        }
        cache, done = DynamicCache(), 0
        for _ in range(max_tokens):
            rows = [layout.append(owner, seen[owner], ids) - done for owner, ids in coming.items()]
            logits = self._read(layout, patch, rows, done, cache=cache, use_cache=True)
            patch, done = None, len(layout.ids)
            for owner, token in zip(coming, logits.argmax(-1).tolist(), strict=True):
                said[owner].append(token)
            coming = {owner: said[owner][-1:] for owner in coming if not self._ends(said[owner])}
            if not coming:
                break
        spelt = self._tokenizer.batch_decode(said, skip_special_tokens=True)
        return [answer.partition("\n")[0].strip() for answer in spelt]

    def _start(self, example: DecoderExample, text: Tokens) -> tuple[_Layout, list[int]]:
        """The placeholders, and how many each query sees.

        The first token stays itself: its activation is enormous, and attention rests on it.
        """
        seen = np.searchsorted(text.lines, [query.lines for query in example.queries]).tolist()
        if example.layer is None:
            return _Layout.of_placeholders(text.ids), seen
        placeholders = self._encode("?")[-1:] * (len(text.ids) - 1)
        return _Layout.of_placeholders([text.ids[0], *placeholders]), seen

    def _patch(
        self, example: DecoderExample, text: Tokens, residuals: Tensor | None
    ) -> Tensor | None:
        """What is written at the placeholders: each activation, and its speaker's mark."""
        if residuals is None:
            return None
        marks = self._weights[MARKS]
        taken = residuals[1:].to(marks.device, torch.float32)
        speakers = torch.tensor(example.speakers)[text.lines[1:]]
        # In units of the activation itself, so that the same marks suit every layer.
        size = taken.detach().square().mean(-1, keepdim=True).sqrt()
        return taken + size * marks[speakers] * (speakers >= 0)[:, None].to(size)

    def _read(
        self, layout: _Layout, patch: Tensor | None, rows: list[int], done: int = 0, **options: Any
    ) -> Tensor:
        """Logits at `rows` of the layout's tokens after the first `done`."""
        model = self._model

        def write(residual: Tensor) -> Tensor | None:
            if patch is None:
                return None
            kept = residual[:, :1], residual[:, 1 + len(patch) :]
            return torch.cat([kept[0], patch[None].to(residual), kept[1]], dim=1)

        hidden = ~layout.visible(done)[None, None].to(model.device)
        ids, positions = torch.tensor([layout.ids, layout.positions]).to(model.device)[:, done:]
        with adapted(self._blocks, self._weights), tapped(self._blocks, {0: write}):
            return model(
                ids[None],
                position_ids=positions[None],
                attention_mask=hidden.to(model.dtype) * torch.finfo(model.dtype).min,
                logits_to_keep=torch.tensor(rows),
                **options,
            ).logits[0]

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def _ends(self, said: list[int]) -> bool:
        special = said[-1] in self._tokenizer.all_special_ids
        return special or "\n" in self._tokenizer.decode(said[-1:])
