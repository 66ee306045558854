"""Training an adapter to prefer the right whole answer, in both tellings of a story."""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn.functional import kl_div, softplus
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from tomviz.engine.huggingface.attention import implemented_by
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
_LIKELIHOOD_WEIGHT = 0.15
_DRIFT_WEIGHT, _STEPS_A_PASSAGE = 2.0, 8


def train_choices(loaded: Loaded, request: TrainChoices) -> Checkpoint:
    require_masks(loaded, "Teaching")
    blocks, schedule = find_blocks(loaded.model), request.schedule
    adapter = new_adapter(blocks, request.layers, schedule.rank, schedule.seed)
    adapter |= {name: torch.tensor(own).float() for name, own in (request.start or {}).items()}
    descent = Descent([(adapter, schedule.rate)], request.state, loaded.model.device)

    def loss_at(step: int) -> Tensor:
        with adapted(blocks, descent.weights):
            loss = _loss(loaded, request.batches[step - request.steps.start])
        if request.passages and step % _STEPS_A_PASSAGE == 0:
            passage = request.passages[step // _STEPS_A_PASSAGE % len(request.passages)]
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
    """Cross-entropy among each telling's replies, and a logistic loss on the pair as a whole.

    That is on the sum of the two tellings' margins, in which a leaning toward one answer cancels.
    """
    scores = mean_logprobs(loaded, [question for pair in pairs for question in pair.questions])
    right = torch.tensor([pair.right for pair in pairs], device=scores.device)
    own, other = (scores.gather(1, at.reshape(-1, 1)).view(-1, 2) for at in (right, right.flip(1)))
    each = scores.logsumexp(1).view(-1, 2) - (1 + _LIKELIHOOD_WEIGHT) * own
    differ = right[:, 0] != right[:, 1]
    return (each.mean(1) + differ * softplus((other - own).sum(1))).mean()


def mean_logprobs(
    loaded: Loaded, questions: Sequence[Question], trie: Trie | None = None
) -> Tensor:
    """[questions, replies], over the tokens from where the replies part, in one packed pass.

    A question with fewer replies than others has -inf for the rest. The pass's first rows are
    those of any `trie` that is given.
    """
    trie, rows, targets = trie or Trie(), [], list[int]()
    for question in questions:
        prompt = encode(loaded.tokenizer, question)
        assert prompt
        for tail in prompt.tails:
            rows.append(trie.add(prompt.ids + tail[:-1])[len(prompt.ids) - 1 :])
            targets += tail
    means = [own.mean() for own in logprobs_in(loaded.model, trie, rows, targets)]
    by_question = torch.stack(means).split([len(question.replies) for question in questions])
    return pad_sequence(list(by_question), batch_first=True, padding_value=-torch.inf)


def logprobs_in(
    model: PreTrainedModel, trie: Trie, rows: Sequence[Sequence[int]], targets: Sequence[int]
) -> tuple[Tensor, ...]:
    """For each run of rows, the log-probabilities of the targets that they predict."""
    # On a processor, the fused kernel's gradient takes twice as long in bfloat16.
    with implemented_by(model, "eager") if model.dtype == torch.bfloat16 else nullcontext():
        logits = model(
            torch.tensor([trie.tokens], device=model.device),
            position_ids=torch.tensor([trie.positions], device=model.device),
            attention_mask=masks_of(model, hidden_rows(trie, 0), trie.positions),
            logits_to_keep=torch.tensor([row for own in rows for row in own]),
            use_cache=False,
        ).logits[0]
    logprobs = logits.float().log_softmax(-1)[range(len(targets)), targets]
    return logprobs.split(list(map(len, rows)))
