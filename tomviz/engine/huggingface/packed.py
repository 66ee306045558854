"""The packed path: shared prefixes computed once, variants side by side, lower blocks skipped.

An edit changes neither the earlier tokens nor the blocks below it. So a variant has rows only from
its first edited token on, and joins the pass at its lowest edited layer.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.core.sites import Part
from tomviz.engine.huggingface.attention import Attend, Heads, attending
from tomviz.engine.huggingface.blocks import Tap, find_blocks, skipped
from tomviz.engine.huggingface.parts import Place, tapped_parts
from tomviz.engine.huggingface.plain import Results
from tomviz.engine.huggingface.plan import Layout, Plan, Variant
from tomviz.engine.huggingface.trie import Trie


@dataclass(frozen=True)
class Context:
    """What an unedited pass leaves for variants to reuse.

    residuals: [layers, rows, width], the block outputs from the layout's `first` row on.
    keys, values: [layers, kv heads, tokens, dim], for the prompt's tokens before its last.
    """

    residuals: Tensor
    keys: Tensor
    values: Tensor


@dataclass(frozen=True)
class Unedited:
    """A layout's share of an unedited pass, with that whole pass's `keys` and `values` by layer.

    `before` are the pass's rows for the prompt's tokens before its last. `residuals` is as in a
    Context, and `logits` is [scored rows, vocabulary].
    """

    keys: list[Tensor]
    values: list[Tensor]
    before: list[int]
    residuals: Tensor
    logits: Tensor

    def context(self) -> Context:
        states = (torch.stack([s[:, self.before] for s in own]) for own in (self.keys, self.values))
        return Context(self.residuals.contiguous(), *states)


@torch.inference_mode()
def run_unedited(model: PreTrainedModel, layouts: Iterable[Layout], rows: int) -> list[Unedited]:
    """One pass over a trie of the first layouts, up to the one with which it reaches `rows`."""
    trie, before, kept, scored = Trie(), [], [], []
    for layout in layouts:
        own = list(dict.fromkeys(row for ids in layout.texts for row in trie.add(ids)))
        before.append(own[: layout.last])
        kept.append(torch.tensor(own[layout.first :]))
        scored.append(torch.tensor(own[layout.last :]))
        if len(trie.tokens) >= rows:
            break
    runs = [
        (fresh, path, path > torch.arange(fresh.start, fresh.stop)[:, None])
        for fresh, path in zip(trie.fresh, map(torch.tensor, trie.paths), strict=True)
        if fresh.stop > fresh.start
    ]
    residuals, keys, values = [], [], []

    def attend(heads: Heads) -> Tensor:
        keys.append(heads.key.cpu())
        values.append(heads.value.cpu())
        outputs = [
            heads.attend_to(fresh, heads.key[:, path], heads.value[:, path], future)
            for fresh, path, future in runs
        ]
        return torch.cat(outputs, dim=2)

    def record(residual: Tensor) -> None:
        residuals.append(residual[0, torch.cat(kept)].cpu())

    taps: dict[Place, Tap] = {(Part.RESIDUAL, at): record for at in range(len(find_blocks(model)))}
    logits = run_rows(model, trie, 0, attend, taps, torch.cat(scored))[0]
    shares = torch.stack(residuals).split([*map(len, kept)], 1), logits.split([*map(len, scored)])
    return [Unedited(keys, values, *own) for own in zip(before, *shares, strict=True)]


@torch.inference_mode()
def run_packed(
    model: PreTrainedModel, plan: Plan, variants: Sequence[Variant], context: Context
) -> Results:
    """One pass, whose batch grows as the variants join the unedited prompt.

    They must start at the same token, and come in the order of their lowest layers.
    """
    layout, start, joining = plan.layout, variants[0].token, [one.layer for one in variants]
    rows, hidden = range(start, layout.n_rows), hidden_rows(layout.trie, start)
    activations = plan.read(context.residuals).repeat(1 + len(variants), 1, 1, 1)
    moved = np.flatnonzero(plan.tokens >= start)

    def attend(heads: Heads) -> Tensor:
        before = heads.layer, slice(None), slice(start)
        return heads.attend_in_parallel(context.keys[before], context.values[before], hidden)

    def joined(layer: int) -> list[Variant]:
        """The batch that leaves that block."""
        return [plan.unedited, *variants[: bisect_right(joining, layer)]]

    def tap(place: Place, residual: Tensor) -> Tensor:
        part, layer = place
        if part != Part.RESIDUAL:
            return plan.edit(residual, place, joined(layer - 1), rows)
        if layer == joining[0]:
            residual = context.residuals[layer, start - layout.first :].to(residual)[None]
        batch = joined(layer)
        residual = torch.cat([residual, residual[:1].expand(len(batch) - len(residual), -1, -1)])
        residual = plan.edit(residual, place, batch, rows)
        for i in np.flatnonzero(plan.layers == layer):
            read = residual[:, plan.tokens[moved] - start]
            activations[: len(batch), i, moved] = read.to(activations)
        return residual

    places: set[Place] = {(Part.RESIDUAL, at) for at in (*joining, *plan.layers.tolist())}
    places.update(place for one in variants for place in one.changes)
    taps: dict[Place, Tap] = {at: partial(tap, at) for at in places if at[1] >= max(joining[0], 0)}
    with skipped(model, joining[0]):
        # The variants' rows have the same positions, whose embeddings broadcast over the batch.
        scored = layout.n_rows - layout.last
        logits = run_rows(model, layout.trie, start, attend, taps, scored, len(joined(-1)))
    return Results(activations, logits)


def hidden_rows(trie: Trie, start: int) -> Tensor:
    """[rows, rows] from `start` on: which can't see which, as it comes later or on another path."""
    hidden = torch.ones(2 * [len(trie.tokens) - start], dtype=torch.bool)
    for path in trie.paths:
        rows = torch.tensor(path[start:]) - start
        hidden[rows[:, None], rows] = rows[:, None] < rows
    return hidden


def run_rows(
    model: PreTrainedModel,
    trie: Trie,
    start: int,
    attend: Attend,
    taps: dict[Place, Tap],
    scored: Tensor | int,
    batch: int = 1,
) -> Tensor:
    """Logits from a pass over the trie's rows from `start` on."""
    ids, positions = torch.tensor([[trie.tokens[start:]], [trie.positions[start:]]]).to(
        model.device
    )
    with attending(model, attend), tapped_parts(model, taps):
        ids = ids.expand(batch, -1)
        return model(ids, position_ids=positions, use_cache=False, logits_to_keep=scored).logits
