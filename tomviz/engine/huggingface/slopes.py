"""One pass forward and one back, which estimate what any small edit would do to an answer."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.core.sites import Part
from tomviz.engine.forward import Differentiate, Forward, Input, Slopes
from tomviz.engine.huggingface.attention import Heads
from tomviz.engine.huggingface.blocks import Tap, find_blocks
from tomviz.engine.huggingface.packed import hidden_rows, run_rows
from tomviz.engine.huggingface.parts import Place
from tomviz.engine.huggingface.plan import Plan
from tomviz.engine.huggingface.prefill import Prefiller


def differentiate(
    model: PreTrainedModel, prefiller: Prefiller, request: Differentiate
) -> dict[str, Slopes]:
    """The tokens before the start come from the prefix cache, and take no part in the pass back."""
    first, second, *_ = request.answers
    plan = Plan(Input(request.ids, [first, second]), Forward([]), model)
    layout, start, count = plan.layout, request.start, len(request.ids) - request.start
    with torch.inference_mode():
        *_, states = prefiller.read([request.ids[:start]], tuple(range(len(find_blocks(model)))))
    hidden = torch.nn.functional.pad(hidden_rows(layout.trie, start), (start, 0))
    found, nudges = dict[Place, Tensor](), dict[Place, Tensor]()

    def attend(heads: Heads) -> Tensor:
        keys, values = torch.cat([states[heads.layer], torch.stack([heads.key, heads.value])], 2)
        return heads.attend_to(slice(None), keys, values, hidden)

    def tap(place: Place, activations: Tensor) -> Tensor:
        found[place], nudges[place] = activations.detach(), torch.zeros_like(activations)
        if request.held is not None and place[0] == Part.RESIDUAL:
            held = activations.new_tensor(request.held[place[1]])
            nudges[place][0, :count] = held - found[place][0, :count]
        return activations + nudges[place].requires_grad_(request.backward)

    places = [(part, layer) for part, layers in request.places.items() for layer in layers]
    taps: dict[Place, Tap] = {place: partial(tap, place) for place in places}
    logits = run_rows(model, layout.trie, start, attend, taps, layout.n_rows - layout.last)[0]
    logprobs = logits.float().log_softmax(-1)[plan.predicting, [*first, *second]]
    log_odds = logprobs[: len(first)].sum() - logprobs[len(first) :].sum()
    gradients = {place: torch.zeros_like(own) for place, own in nudges.items()}
    if request.backward:
        slopes = torch.autograd.grad(log_odds, [*nudges.values()])
        gradients = dict(zip(nudges, slopes, strict=True))

    def by_layer(tensors: dict[Place, Tensor], part: str) -> np.ndarray:
        own = [tensors[part, layer][0, :count].float().cpu() for layer in request.places[part]]
        return torch.stack(own).numpy()

    return {own: Slopes(by_layer(found, own), by_layer(gradients, own)) for own in request.places}
