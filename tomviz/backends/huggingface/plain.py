"""The plain path: one whole forward pass for each variant of each text.

It works on any causal model, and is what the packed path is tried and timed against.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.backends.huggingface.blocks import find_blocks, shares_keys, tapped
from tomviz.backends.huggingface.plan import Plan, Variant


class Results(NamedTuple):
    """What either path gives for the unedited prompt, and then for each variant.

    activations: [1 + variants, layers, tokens, width]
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
    activations = torch.empty(len(plan.layers), len(plan.tokens), plan.width)

    def tap(path: list[int], layer: int, residual: Tensor) -> Tensor:
        residual = plan.edit(residual, layer, [variant], path)
        activations[plan.layers == layer] = residual[0, plan.tokens].float().cpu()
        return residual

    for ids, path in zip(layout.texts, layout.trie.paths, strict=True):
        taps = {at: partial(tap, path, at) for at in {*variant.changes, *plan.layers.tolist()}}
        scored, inputs = path[layout.last :], torch.tensor([ids], device=model.device)
        # Layers that share keys would compute only the rows whose logits are kept.
        kept = 0 if shares_keys(model) else len(scored)
        with tapped(find_blocks(model), taps):
            found = model(inputs, use_cache=False, logits_to_keep=kept).logits
        logits |= dict(zip(scored, found[0, -len(scored) :], strict=True))
    return activations, torch.stack(list(logits.values()))
