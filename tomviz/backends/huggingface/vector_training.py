"""Training a steering vector to make one reply likely, and its opposite to make another."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from tomviz.backends.forward_protocol import Ids
from tomviz.backends.huggingface.blocks import find_blocks, tapped
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.optimising import Descent
from tomviz.backends.protocol import TrainVector

_RATE = 0.1  # of the starting vector's root mean square
_NO_TOKEN = -100  # which cross_entropy passes over


def train_vector(loaded: Loaded, request: TrainVector) -> np.ndarray:
    start, steps = torch.tensor(request.start).float(), len(request.contrasts)
    rate = _RATE * float(start.square().mean().sqrt())
    descent = Descent([({"vector": start}, rate)], None, loaded.model.device)

    def loss_at(step: int) -> Tensor:
        return _loss(loaded, request.layer, descent.weights["vector"], *request.contrasts[step])

    descent.run(range(steps), steps, loss_at)
    return descent.arrays["vector"]


def _loss(loaded: Loaded, layer: int, vector: Tensor, prompt: Ids, *replies: Ids) -> Tensor:
    """The vector acts from the prompt's last token on, as it does when a reply is generated."""
    model, signed = loaded.model, torch.stack([vector, -vector])[:, None]
    rows = [torch.tensor(prompt[-1:] + reply, device=model.device) for reply in replies]
    ids = pad_sequence(rows, batch_first=True, padding_value=_NO_TOKEN)
    with torch.no_grad():
        context = torch.tensor([prompt[:-1]], device=model.device)
        cache = model(context, use_cache=True, logits_to_keep=1).past_key_values
        cache.batch_repeat_interleave(len(replies))
    with tapped(find_blocks(model), {layer: lambda residual: residual + signed.to(residual)}):
        logits = model(ids[:, :-1].clamp(min=0), past_key_values=cache).logits
    return cross_entropy(logits.float().flatten(0, 1), ids[:, 1:].flatten().to(logits.device))
