"""Training a steering vector to make one reply likely, and its opposite to make another."""

from copy import deepcopy
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import Cache

from tomviz.backends.forward_protocol import Ids
from tomviz.backends.huggingface.blocks import find_blocks, tapped
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.optimising import Descent
from tomviz.backends.protocol import TrainVector

_RATE = 0.1  # of the starting vector's root mean square
_PROMPTS_KEPT = 16
_NO_TOKEN = -100  # which cross_entropy passes over


def train_vector(loaded: Loaded, request: TrainVector) -> np.ndarray:
    start, steps = torch.tensor(request.start).float(), len(request.contrasts)
    rate = _RATE * float(start.square().mean().sqrt())
    descent = Descent([({"vector": start}, rate)], None, loaded.model.device)

    @lru_cache(maxsize=_PROMPTS_KEPT)
    @torch.no_grad()
    def context_of(prompt: Ids) -> Cache:
        ids = torch.tensor([prompt[:-1]], device=loaded.model.device)
        cache: Cache = loaded.model(ids, use_cache=True, logits_to_keep=1).past_key_values
        return cache

    def loss_at(step: int) -> Tensor:
        prompt, *replies = request.contrasts[step]
        rows = [prompt[-1:] + reply for reply in replies]
        context = deepcopy(context_of(prompt))
        return _loss(loaded, request.layer, descent.weights["vector"], context, rows)

    descent.run(range(steps), steps, loss_at)
    return descent.arrays["vector"]


def _loss(loaded: Loaded, layer: int, vector: Tensor, context: Cache, rows: list[Ids]) -> Tensor:
    """The vector acts from the prompt's last token on, as it does when a reply is generated."""
    model, signed = loaded.model, torch.stack([vector, -vector])[:, None]
    ids = pad_sequence(list(map(torch.tensor, rows)), True, _NO_TOKEN).to(model.device)
    context.batch_repeat_interleave(len(rows))
    with tapped(find_blocks(model), {layer: lambda residual: residual + signed.to(residual)}):
        logits = model(ids[:, :-1].clamp(min=0), cache=context).logits
    return cross_entropy(logits.float().flatten(0, 1), ids[:, 1:].flatten().to(logits.device))
