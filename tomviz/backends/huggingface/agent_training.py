"""Training an adapter and steering vectors together, with the model itself frozen.

Both act above one block, whose output comes from the activation cache where it can.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from accelerate.utils import align_module_device
from torch import Tensor, nn
from transformers import PreTrainedModel

from tomviz.artifacts.recipes import Recipe
from tomviz.backends.huggingface.blocks import find_blocks, returns_tuples, skipped, tapped
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.lora import adapted, new_adapter
from tomviz.backends.huggingface.optimising import Descent
from tomviz.backends.huggingface.prompts import encode_lines
from tomviz.backends.huggingface.tracing import Tracer
from tomviz.backends.protocol import DIALS, AgentExample, Checkpoint, Tokens, TrainAgent

_SAMPLED_TOKENS = 1024


class Teacher:
    def __init__(self, loaded: Loaded, tracer: Tracer) -> None:
        self._loaded = loaded
        self._tracer = tracer
        self._blocks = find_blocks(loaded.model)

    def teach(self, request: TrainAgent) -> Checkpoint:
        recipe, lessons, info = request.recipe, request.lessons, self._loaded.info
        texts = [encode_lines(self._loaded.tokenizer, lesson.lines) for lesson in lessons]
        used = torch.tensor([token for text in texts for token in text.ids]).unique()
        above = range(recipe.dial_layers[0] + 1, info.n_layers)
        adapter = new_adapter(self._blocks, above, recipe.rank, recipe.seed)
        dials = torch.zeros(lessons[0].labels.shape[1], len(recipe.dial_layers), info.width)
        groups = [(adapter, recipe.adapter_rate), ({DIALS: dials}, recipe.dial_rate)]
        descent = Descent(groups, request.state, self._loaded.model.device)
        unit = self._typical_activation(texts[0], recipe)

        def loss_at(step: int) -> Tensor:
            draws = torch.Generator().manual_seed(recipe.seed + step)
            pushes = descent.weights[DIALS] * unit
            with adapted(self._blocks, descent.weights):
                return self._loss(lessons[step], texts[step], recipe, pushes, used, draws)

        losses = descent.run(request.steps, len(lessons), loss_at)
        weights = descent.arrays
        return Checkpoint(descent.state, losses, weights | {DIALS: weights[DIALS] * unit})

    def _typical_activation(self, text: Tokens, recipe: Recipe) -> float:
        """The dials' unit, which lets one learning rate suit any model."""
        return float(np.median(np.abs(self._tracer.residuals(text.ids, recipe.dial_layers[:1]))))

    def _loss(
        self,
        lesson: AgentExample,
        text: Tokens,
        recipe: Recipe,
        dials: Tensor,
        used: Tensor,
        draws: torch.Generator,
    ) -> Tensor:
        """Cross-entropy of the spoken tokens, each predicted under its own line's dials."""
        model, lowest = self._loaded.model, recipe.dial_layers[0]
        spoken = text.ends > np.array(lesson.unspoken)[text.lines]
        predicting = torch.from_numpy(np.flatnonzero(spoken[1:]))
        labels = np.roll(lesson.labels[text.lines] * spoken[:, None], -1, axis=0)
        pushes = torch.einsum("td,dlw->ltw", torch.from_numpy(labels).to(dials), dials)
        below = torch.from_numpy(self._tracer.residuals(text.ids, [lowest]))

        def push(index: int, residual: Tensor) -> Tensor:
            return (residual if index else below.to(residual)) + pushes[index].to(residual)

        ids = torch.tensor(text.ids)
        with (
            skipped(self._blocks[: lowest + 1], returns_tuples(model)),
            tapped(self._blocks, {at: partial(push, i) for i, at in enumerate(recipe.dial_layers)}),
            _sampled_head(model, used, draws) as correction,
        ):
            inputs = ids[None].to(model.device)
            logits = model(inputs, use_cache=False, logits_to_keep=predicting).logits[0].float()
        targets = torch.searchsorted(used, ids[predicting + 1]).to(logits.device)
        return nn.functional.cross_entropy(logits + correction.to(logits), targets)


@contextmanager
def _sampled_head(model: PreTrainedModel, used: Tensor, draws: torch.Generator) -> Iterator[Tensor]:
    """Score only the tokens that the lessons use and a sample of the rest: a fifth of the work.

    Yields what to add to the logits, so that each sampled token stands for those left out.
    """
    head = model.get_output_embeddings()
    every = torch.arange(len(head.weight))
    unused = every[~torch.isin(every, used)]
    sample = unused[torch.randperm(len(unused), generator=draws)[:_SAMPLED_TOKENS]]
    stands_for = torch.ones(len(sample)) * len(unused) / max(len(sample), 1)
    model.set_output_embeddings(_rows_of(head, torch.cat([used, sample])))
    try:
        yield torch.cat([torch.zeros(len(used)), stands_for.log()])
    finally:
        model.set_output_embeddings(head)


def _rows_of(head: nn.Linear, rows: Tensor) -> nn.Linear:
    part = nn.Linear(head.in_features, len(rows), bias=head.bias is not None, device="meta")
    with align_module_device(head):  # it may be offloaded
        part.load_state_dict({name: p[rows] for name, p in head.named_parameters()}, assign=True)
    part.register_forward_pre_hook(lambda _, inputs: inputs[0].to(part.weight.device))
    return part.requires_grad_(False)
