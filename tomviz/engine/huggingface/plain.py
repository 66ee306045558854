"""The plain path: one whole forward pass for each variant of each text.

It works on any causal model, and is what the packed path is tried and timed against.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.core.sites import Part
from tomviz.engine.huggingface.blocks import shares_keys
from tomviz.engine.huggingface.parts import Place, tapped_parts
from tomviz.engine.huggingface.plan import Plan, Variant


class Results(NamedTuple):
    """What either path gives for the unedited prompt, and then for each variant.

    activations: [1 + variants, layers, tokens, ...]
    logits: [1 + variants, scored rows, vocabulary]
    """

    activations: Tensor
    logits: Tensor


@torch.inference_mode()
def run_plain(model: PreTrainedModel, plan: Plan, variants: Sequence[Variant]) -> Results:
    unedited = _run(model, plan, plan.unedited)
    edited = [_run(model, plan, variant) if variant.changes else unedited for variant in variants]
    return Results(*map(torch.stack, zip(unedited, *edited, strict=True)))


def _run(model: PreTrainedModel, plan: Plan, variant: Variant) -> tuple[Tensor, Tensor]:
    layout, logits = plan.layout, dict[int, Tensor]()
    activations = torch.empty(len(plan.layers), len(plan.tokens), *plan.shape_of(plan.columns))

    def tap(path: list[int], place: Place, found: Tensor) -> Tensor:
        part, layer = place
        if part == Part.ATTENTION:
            found = _edited_pattern(plan, variant, place, path, found)
            flat = _side_by_side(found, len(plan.given.ids))
        else:
            found = flat = plan.edit(found, place, [variant], path)
        if part == plan.part:
            activations[plan.layers == layer] = plan.picked(flat[0])
        return found

    places = {*variant.changes, *((plan.part, layer) for layer in plan.layers.tolist())}
    for ids, path in zip(layout.texts, layout.trie.paths, strict=True):
        taps = {place: partial(tap, path, place) for place in places}
        scored, inputs = path[layout.last :], torch.tensor([ids], device=model.device)
        # Layers that share keys would compute only the rows whose logits are kept.
        kept = 0 if shares_keys(model) else len(scored)
        with tapped_parts(model, taps):
            found = model(inputs, use_cache=False, logits_to_keep=kept).logits
        logits |= dict(zip(scored, found[0, -len(scored) :], strict=True))
    return activations, torch.stack(list(logits.values()))


def _edited_pattern(
    plan: Plan, variant: Variant, place: Place, path: list[int], pattern: Tensor
) -> Tensor:
    """[1, heads, rows, keys]. Scaling what is left equals masking the scores before the softmax."""
    if place not in variant.changes:
        return pattern
    n = len(plan.given.ids)
    edited = plan.edit(_side_by_side(pattern, n), place, [variant], path)
    edited = edited.unflatten(2, (-1, n)).transpose(1, 2).tril()
    whole = torch.cat([edited, pattern[..., n:]], dim=-1)
    sums = whole.sum(-1, keepdim=True)
    return whole / sums.masked_fill(sums == 0, 1)


def _side_by_side(pattern: Tensor, keys: int) -> Tensor:
    """[1, rows, heads × keys], for the first keys."""
    return pattern[..., :keys].transpose(1, 2).flatten(2)
