"""Training an adapter to prefer the right one of two whole answers, in both endings of a story."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import softplus

from tomviz.backends.huggingface.blocks import find_blocks
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.lora import adapted, new_adapter
from tomviz.backends.huggingface.optimising import Descent
from tomviz.backends.huggingface.packed import hidden_rows
from tomviz.backends.huggingface.prompts import encode
from tomviz.backends.huggingface.trie import Trie
from tomviz.backends.protocol import Checkpoint, ContrastPair, Question, TrainChoices

# It keeps the right answer likely, and not merely likelier than the wrong one.
_LIKELIHOOD_WEIGHT = 0.1


def train_choices(loaded: Loaded, request: TrainChoices) -> Checkpoint:
    blocks, schedule = find_blocks(loaded.model), request.schedule
    adapter = new_adapter(blocks, request.layers, schedule.rank, schedule.seed)
    descent = Descent([(adapter, schedule.rate)], request.state, loaded.model.device)

    def loss_at(step: int) -> Tensor:
        with adapted(blocks, descent.weights):
            return _loss(loaded, request.batches[step])

    losses = descent.run(request.steps, schedule.steps, loss_at)
    return Checkpoint(descent.state, losses, descent.arrays)


def _loss(loaded: Loaded, pairs: Sequence[ContrastPair]) -> Tensor:
    """Logistic in each ending's margin and, where the right answers differ, in the margins' sum.

    A leaning toward one answer cancels in that sum, so only attending to the ending can lower it.
    """
    scores = _mean_logprobs(loaded, [question for pair in pairs for question in pair.questions])
    right = torch.tensor([pair.right for pair in pairs], device=scores.device)
    own, other = (scores.gather(1, at.view(-1, 1)).view(-1, 2) for at in (right, 1 - right))
    margins, differ = own - other, right[:, 0] != right[:, 1]
    each = (softplus(-margins) - _LIKELIHOOD_WEIGHT * own).mean(1)
    return (each + differ * softplus(-margins.sum(1))).mean()


def _mean_logprobs(loaded: Loaded, questions: Sequence[Question]) -> Tensor:
    """[questions, replies], over the tokens from where the replies part, in one packed pass."""
    model, trie, rows, targets = loaded.model, Trie(), [], list[int]()
    for question in questions:
        prompt = encode(loaded.tokenizer, question)
        assert prompt
        for tail in prompt.tails:
            rows.append(trie.add(prompt.ids + tail[:-1])[len(prompt.ids) - 1 :])
            targets += tail
    hidden = hidden_rows(trie, 0).to(model.device, model.dtype)
    logits = model(
        torch.tensor([trie.tokens], device=model.device),
        position_ids=torch.tensor([trie.positions], device=model.device),
        attention_mask=hidden[None, None] * torch.finfo(model.dtype).min,
        logits_to_keep=torch.tensor([row for own in rows for row in own]),
        use_cache=False,
    ).logits[0]
    logprobs = logits.float().log_softmax(-1)[range(len(targets)), targets]
    means = [own.mean() for own in logprobs.split(list(map(len, rows)))]
    return torch.stack(means).view(len(questions), -1)
