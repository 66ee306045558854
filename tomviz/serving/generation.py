"""Continuing several branches of a script at once, each under its own steering."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import torch
from torch import Tensor

from tomviz.serving.adapters import Adapter, adapted, load_adapter, scrambled
from tomviz.serving.blocks import find_blocks
from tomviz.serving.loading import Loaded
from tomviz.serving.prompts import encode_lines
from tomviz.serving.protocol import Branch, Drafts, Generate, Lora, Reply, Steering
from tomviz.serving.rows import Ids, Prefixes, Rows
from tomviz.serving.sampling import Line


@dataclass
class _Row:
    """A row may draw its line's tokens, rate them, or both."""

    line: Line
    context: Ids
    token: int
    steering: Steering
    loras: Mapping[Lora, float]
    draws: bool
    rates: bool


class Generator:
    """Rows of unequal length share a batch only up to `padded_tokens`, where padding is exact."""

    def __init__(self, loaded: Loaded, padded_tokens: float) -> None:
        self._loaded = loaded
        self._blocks = find_blocks(loaded.model)
        self._padded_tokens = padded_tokens
        self._prefixes = Prefixes(loaded.model)
        self._adapter = lru_cache(maxsize=32)(self._load_adapter)

    @torch.inference_mode()
    def generate(self, request: Generate, report: Callable[[Drafts], object]) -> list[Reply]:
        # Equal branches are one row, which is why no steering gives the plain reply exactly.
        distinct = {branch.key: branch for branch in request.branches}
        rows = {key: self._rows_of(branch, request) for key, branch in distinct.items()}
        lines = [rows[branch.key][0].line for branch in request.branches]
        model, adapter = self._loaded.model, request.adapter
        with adapted(self._blocks, load_adapter(adapter, model) if adapter else {}):
            batches = [
                (group, Rows(model, [row.context for row in group], self._prefixes, adapter))
                for group in self._grouped([row for own in rows.values() for row in own], request)
            ]
            while batches:
                self._advance(batches)
                batches = [batch for batch in (_unfinished(*b) for b in batches) if batch[0]]
                report(Drafts(tuple(line.text for line in lines)))
        return [line.reply for line in lines]

    def _rows_of(self, branch: Branch, request: Generate) -> list[_Row]:
        tokenizer = self._loaded.tokenizer
        ids = encode_lines(tokenizer, branch.lines).ids
        line = Line(tokenizer, request.sampling, branch.seed, ids)
        pushes = branch.steering, branch.loras
        rates_itself = branch.rated_after == branch.lines and not any(pushes)
        rows = [_Row(line, ids[:-1], ids[-1], *pushes, draws=True, rates=rates_itself)]
        if branch.rated_after and not rates_itself:
            ids = encode_lines(tokenizer, branch.rated_after).ids
            rows.append(_Row(line, ids[:-1], ids[-1], {}, {}, draws=False, rates=True))
        return rows

    def _grouped(self, rows: list[_Row], request: Generate) -> list[list[_Row]]:
        longest = max(len(row.context) for row in rows) + request.sampling.max_tokens
        if longest <= self._padded_tokens:
            return [rows]
        in_order = sorted(rows, key=lambda row: row.context)
        return [list(group) for _, group in groupby(in_order, lambda row: row.context)]

    def _advance(self, batches: Sequence[tuple[list[_Row], Rows]]) -> None:
        stepped = [
            pair
            for rows, batch in batches
            for pair in zip(rows, self._step(rows, batch), strict=True)
        ]
        drawn = {row.line: row.line.extend(logits) for row, logits in stepped if row.draws}
        for row, logits in stepped:
            row.token = drawn[row.line]
            if row.rates:
                row.line.surprisals.append(float(logits.logsumexp(0) - logits[row.token]))

    def _step(self, rows: Sequence[_Row], batch: Rows) -> Tensor:
        layers = {layer for row in rows for layer in row.steering}
        steering = {layer: torch.zeros(len(rows), self._loaded.info.width) for layer in layers}
        for i, row in enumerate(rows):
            for layer, vector in row.steering.items():
                steering[layer][i] = torch.from_numpy(vector)
        with ExitStack() as hooks:
            for lora in dict.fromkeys(lora for row in rows for lora in row.loras):
                gate = torch.tensor([row.loras.get(lora, 0.0) for row in rows])[:, None, None]
                hooks.enter_context(adapted(self._blocks, self._adapter(lora), gate))
            return batch.step([row.token for row in rows], steering).float().cpu()

    def _load_adapter(self, lora: Lora) -> Adapter:
        adapter = load_adapter(lora.path, self._loaded.model)
        return adapter if lora.scramble is None else scrambled(adapter, lora.scramble)


def _unfinished(rows: list[_Row], batch: Rows) -> tuple[list[_Row], Rows]:
    going = [i for i, row in enumerate(rows) if not row.line.is_done]
    if 0 < len(going) < len(rows):
        batch.keep(going)
    return [rows[i] for i in going], batch
