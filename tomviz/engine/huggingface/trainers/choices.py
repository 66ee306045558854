"""Training an adapter to prefer the right one of two whole answers, in both endings of a story."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import kl_div, softplus

from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import Adapter, adapted, new_adapter
from tomviz.engine.huggingface.masks import masks_of, require_masks
from tomviz.engine.huggingface.packed import hidden_rows
from tomviz.engine.huggingface.prompts import encode
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.huggingface.trie import Trie
from tomviz.engine.protocol import Checkpoint, ContrastPair, Question, TrainChoices

# It keeps the right answer likely, and not merely likelier than the wrong one.
_LIKELIHOOD_WEIGHT = 0.1
_DRIFT_WEIGHT = 2.0


def train_choices(loaded: Loaded, request: TrainChoices) -> Checkpoint:
    require_masks(loaded, "Teaching")
    blocks, schedule = find_blocks(loaded.model), request.schedule
    adapter = new_adapter(blocks, request.layers, schedule.rank, schedule.seed)
    if request.start:
        adapter = {name: torch.from_numpy(own).float() for name, own in request.start.items()}
    descent = Descent([(adapter, schedule.rate)], request.state, loaded.model.device)

    def loss_at(step: int) -> Tensor:
        with adapted(blocks, descent.weights):
            loss = _loss(loaded, request.batches[step])
        if request.passages:
            passage = request.passages[step % len(request.passages)]
            loss = loss + _DRIFT_WEIGHT * _drift(loaded, descent.weights, passage)
        return loss

    losses = descent.run(request.steps, schedule.steps, loss_at)
    return Checkpoint(descent.state, losses, descent.arrays)


def _drift(loaded: Loaded, adapter: Adapter, passage: str) -> Tensor:
    """The Kullback-Leibler divergence from the stock model's predictions, in nats a token."""
    model = loaded.model
    ids = torch.tensor([loaded.tokenizer.encode(passage)], device=model.device)

    def logprobs() -> Tensor:
        logits: Tensor = model(ids, use_cache=False).logits[0]
        return logits.float().log_softmax(-1)

    with torch.no_grad():
        stock = logprobs()
    with adapted(find_blocks(model), adapter):
        return kl_div(logprobs(), stock, reduction="batchmean", log_target=True)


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
    logits = model(
        torch.tensor([trie.tokens], device=model.device),
        position_ids=torch.tensor([trie.positions], device=model.device),
        attention_mask=masks_of(model, hidden_rows(trie, 0), trie.positions),
        logits_to_keep=torch.tensor([row for own in rows for row in own]),
        use_cache=False,
    ).logits[0]
    logprobs = logits.float().log_softmax(-1)[range(len(targets)), targets]
    means = [own.mean() for own in logprobs.split(list(map(len, rows)))]
    return torch.stack(means).view(len(questions), -1)
