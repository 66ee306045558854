"""Training a direction to change some answers about a story, and to leave the others alone."""

from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from tomviz.engine.huggingface.blocks import find_blocks, tapped
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.masks import require_masks
from tomviz.engine.huggingface.prompts import encode
from tomviz.engine.huggingface.trainers.choices import mean_logprobs
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.huggingface.trie import Trie
from tomviz.engine.protocol import Checkpoint, Nudge, TrainDirection

_RATE = 0.2  # of the root mean square of a vector at its full length
_LIKELIHOOD_WEIGHT = 0.1  # so that the wanted answer is likely, and not merely the likelier
_HOLDING_WEIGHT = 0.5


def train_direction(loaded: Loaded, request: TrainDirection) -> Checkpoint:
    require_masks(loaded, "Learning a switch")
    width = loaded.info.width
    start = {str(layer): torch.zeros(width) for layer in request.lengths}
    descent = Descent([(start, _RATE / width**0.5)], request.state, loaded.model.device)

    def vectors() -> dict[int, Tensor]:
        """Each weight is in units of its layer's greatest length, and is cut back to 1."""
        weights = ((int(name), own) for name, own in descent.weights.items())
        return {at: request.lengths[at] * own / own.norm().clamp(min=1) for at, own in weights}

    def loss_at(step: int) -> Tensor:
        nudges = request.batches[step - request.steps.start]
        return torch.stack([_loss(loaded, vectors(), nudge) for nudge in nudges]).mean()

    losses = descent.run(request.steps, request.total, loss_at)
    arrays = {str(layer): own.detach().cpu().numpy() for layer, own in vectors().items()}
    return Checkpoint(descent.state, losses, arrays)


def _loss(loaded: Loaded, vectors: Mapping[int, Tensor], nudge: Nudge) -> Tensor:
    """Cross-entropy on the wanted replies, and a charge for any change in the held margins."""
    questions, trie, rows = (*nudge.changed, *nudge.held), Trie(), set[int]()
    for question, tokens in zip(questions, nudge.tokens, strict=True):
        prompt = encode(loaded.tokenizer, question)
        assert prompt
        path = trie.add(prompt.ids)
        rows.update(path[token] for token in tokens)

    def add(vector: Tensor, residual: Tensor) -> Tensor:
        signs = residual.new_zeros(residual.shape[1], 1)
        signs[sorted(rows)] = nudge.sign
        return residual + signs * vector.to(residual)

    with torch.no_grad():
        before = mean_logprobs(loaded, nudge.held)
    with tapped(find_blocks(loaded.model), {at: partial(add, own) for at, own in vectors.items()}):
        changed, held = mean_logprobs(loaded, questions, trie).tensor_split([len(nudge.changed)])
    wanted = changed.logsumexp(1) - (1 + _LIKELIHOOD_WEIGHT) * changed[:, 0]
    return wanted.mean() + _HOLDING_WEIGHT * huber_loss(held.diff(), before.diff())
