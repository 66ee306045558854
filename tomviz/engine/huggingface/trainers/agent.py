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

from tomviz.core.recipes import Recipe
from tomviz.engine.huggingface.blocks import find_blocks, shares_keys, skipped, tapped
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import adapted, new_adapter
from tomviz.engine.huggingface.prompts import encode_lines
from tomviz.engine.huggingface.recorder import Recorder
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.protocol import VECTORS, AgentExample, Checkpoint, Tokens, TrainAgent
from tomviz.errors import TomvizError

_SAMPLED_TOKENS = 1024


class AgentTrainer:
    def __init__(self, loaded: Loaded, recorder: Recorder) -> None:
        self._loaded = loaded
        self._recorder = recorder
        self._blocks = find_blocks(loaded.model)

    def train(self, request: TrainAgent) -> Checkpoint:
        if shares_keys(self._loaded.model):  # the blocks that this skips would hold those keys
            name = self._loaded.info.short_name
            raise TomvizError(f"No agent can be trained on {name}, whose layers share their keys.")
        recipe, examples, info = request.recipe, request.examples, self._loaded.info
        texts = [encode_lines(self._loaded.tokenizer, example.lines) for example in examples]
        used = torch.tensor([token for text in texts for token in text.ids]).unique()
        above = range(recipe.dial_layers[0] + 1, info.n_layers)
        adapter = new_adapter(self._blocks, above, recipe.rank, recipe.seed)
        vectors = torch.zeros(examples[0].labels.shape[1], len(recipe.dial_layers), info.width)
        groups = [(adapter, recipe.adapter_rate), ({VECTORS: vectors}, recipe.dial_rate)]
        descent = Descent(groups, request.state, self._loaded.model.device)
        unit = self._typical_activation(texts[0], recipe)

        def loss_at(step: int) -> Tensor:
            draws = torch.Generator().manual_seed(recipe.seed + step)
            pushes = descent.weights[VECTORS] * unit
            with adapted(self._blocks, descent.weights):
                return self._loss(examples[step], texts[step], recipe, pushes, used, draws)

        losses = descent.run(request.steps, len(examples), loss_at)
        weights = descent.arrays
        return Checkpoint(descent.state, losses, weights | {VECTORS: weights[VECTORS] * unit})

    def _typical_activation(self, text: Tokens, recipe: Recipe) -> float:
        """The steering vectors' unit, which lets one learning rate suit any model."""
        return float(np.median(np.abs(self._recorder.cached(text.ids, recipe.dial_layers[:1]))))

    def _loss(
        self,
        example: AgentExample,
        text: Tokens,
        recipe: Recipe,
        vectors: Tensor,
        used: Tensor,
        draws: torch.Generator,
    ) -> Tensor:
        """Cross-entropy of the spoken tokens, each under its own line's steering vectors."""
        model, lowest = self._loaded.model, recipe.dial_layers[0]
        spoken = text.ends > np.array(example.unspoken)[text.lines]
        predicting = torch.from_numpy(np.flatnonzero(spoken[1:]))
        labels = np.roll(example.labels[text.lines] * spoken[:, None], -1, axis=0)
        pushes = torch.einsum("td,dlw->ltw", torch.from_numpy(labels).to(vectors), vectors)
        below = torch.from_numpy(self._recorder.cached(text.ids, [lowest]))

        def push(index: int, residual: Tensor) -> Tensor:
            return (residual if index else below.to(residual)) + pushes[index].to(residual)

        ids = torch.tensor(text.ids)
        with (
            skipped(model, lowest),
            tapped(self._blocks, {at: partial(push, i) for i, at in enumerate(recipe.dial_layers)}),
            _sampled_head(model, used, draws) as correction,
        ):
            inputs = ids[None].to(model.device)
            logits = model(inputs, use_cache=False, logits_to_keep=predicting).logits[0].float()
        targets = torch.searchsorted(used, ids[predicting + 1]).to(logits.device)
        return nn.functional.cross_entropy(logits + correction.to(logits), targets)


@contextmanager
def _sampled_head(model: PreTrainedModel, used: Tensor, draws: torch.Generator) -> Iterator[Tensor]:
    """Score only the tokens that the examples use and a sample of the rest: a fifth of the work.

    Yields what to add to the logits, so that each sampled token stands for those left out.
    """
    head = model.get_output_embeddings()
    every = torch.arange(model.config.get_text_config().vocab_size)
    unused = every[~torch.isin(every, used)]
    sample = unused[torch.randperm(len(unused), generator=draws)[:_SAMPLED_TOKENS]]
    stands_for = torch.ones(len(sample)) * len(unused) / max(len(sample), 1)
    model.set_output_embeddings(_rows_of(head, torch.cat([used, sample])))
    try:
        yield torch.cat([torch.zeros(len(used)), stands_for.log()])
    finally:
        model.set_output_embeddings(head)


class _Columns(nn.Module):
    """Some of a head's outputs."""

    def __init__(self, head: nn.Module, columns: Tensor) -> None:
        super().__init__()
        self.head, self.columns = head, columns

    def forward(self, hidden: Tensor) -> Tensor:
        return self.head(hidden)[..., self.columns]


def _rows_of(head: nn.Module, rows: Tensor) -> nn.Module:
    # It may be rounded, or a PEFT adapter may wrap it.
    if not (isinstance(head, nn.Linear) and "weight" in dict(head.named_parameters())):
        return _Columns(head, rows)
    part = nn.Linear(head.in_features, len(rows), bias=head.bias is not None, device="meta")
    with align_module_device(head):  # it may be offloaded
        part.load_state_dict({name: p[rows] for name, p in head.named_parameters()}, assign=True)
    part.register_forward_pre_hook(lambda _, inputs: inputs[0].to(part.weight.device))
    return part.requires_grad_(False)
