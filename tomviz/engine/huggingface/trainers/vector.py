"""Training a steering vector to make one reply likely, and its opposite to make another."""

from copy import deepcopy
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import Cache

from tomviz.engine.forward import Ids
from tomviz.engine.huggingface.blocks import find_blocks, tapped
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.support import why_not_packed
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.protocol import Sequel, TrainVector

_RATE = 0.15  # of the starting vector's root mean square
_PROMPTS_KEPT = 16


def train_vector(loaded: Loaded, request: TrainVector) -> np.ndarray:
    start, steps = torch.tensor(request.start).float(), len(request.contrasts)
    rate = _RATE * float(start.square().mean().sqrt())
    descent = Descent([({"vector": start}, rate)], None, loaded.model.device)

    @lru_cache(maxsize=_PROMPTS_KEPT)
    @torch.no_grad()
    def context_of(prompt: Ids) -> Cache:
        ids = torch.tensor([prompt[:-1]], device=loaded.model.device)
        cache: Cache = loaded.model(ids, use_cache=True, logits_to_keep=1).cache
        return cache

    def loss_at(step: int) -> Tensor:
        contrast = request.contrasts[step]
        prompt, replies = contrast.prompt, [*filter(None, (contrast.positive, contrast.negative))]
        # A recurrent layer's state can't be shared between rows, so its prompt is read each time.
        context = None if why_not_packed(loaded.model) else deepcopy(context_of(prompt))
        unread = prompt if context is None else prompt[-1:]
        return _loss(loaded, request.layer, descent.weights["vector"], context, unread, replies)

    descent.run(range(steps), steps, loss_at)
    return descent.arrays["vector"]


def _loss(
    loaded: Loaded,
    layer: int,
    vector: Tensor,
    context: Cache | None,
    unread: Ids,
    replies: list[Sequel],
) -> Tensor:
    """The vector acts from the prompt's last token on, as it does when a reply is generated."""
    model, last = loaded.model, len(unread) - 1
    rows = [torch.tensor([*((token, 0.0) for token in unread), *reply]) for reply in replies]
    tokens, weights = pad_sequence(rows, True).to(model.device).unbind(-1)
    ids = tokens.long()
    acts = (torch.arange(ids.shape[1] - 1) >= last)[:, None].to(vector)
    signed = torch.stack([vector, -vector])[: len(rows), None] * acts
    if context is not None:
        context.batch_repeat_interleave(len(rows))
    with tapped(find_blocks(model), {layer: lambda residual: residual + signed.to(residual)}):
        logits = model(ids[:, :-1], cache=context, use_cache=context is not None).logits
    targets, counts = (own[:, last + 1 :].flatten().to(logits.device) for own in (ids, weights))
    losses = cross_entropy(logits[:, last:].float().flatten(0, 1), targets, reduction="none")
    return losses @ counts / counts.sum()
