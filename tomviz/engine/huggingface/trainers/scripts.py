"""Training an adapter and steering vectors on short scripts, which share their first lines."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from tomviz.core.recipes import Recipe
from tomviz.engine.huggingface.blocks import find_blocks, recording, tapped
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import adapted, new_adapter
from tomviz.engine.huggingface.masks import require_masks
from tomviz.engine.huggingface.prompts import encode_lines
from tomviz.engine.huggingface.trainers.choices import logprobs_in
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.huggingface.trie import Trie
from tomviz.engine.protocol import VECTORS, Checkpoint, Script, TrainScripts

_ORDINARY = "Two people sit down at a table, and talk about what each of them needs."


def train_scripts(loaded: Loaded, request: TrainScripts) -> Checkpoint:
    require_masks(loaded, "Teaching")
    blocks, recipe = find_blocks(loaded.model), request.recipe
    above = range(recipe.dial_layers[0] + 1, len(blocks))
    adapter = new_adapter(blocks, above, recipe.rank, recipe.seed)
    vectors = torch.zeros(request.dials, len(recipe.dial_layers), loaded.info.width)
    units = _units(loaded, recipe)
    if request.start:
        adapter = {name: torch.tensor(own).float() for name, own in request.start.items()}
        vectors = adapter.pop(VECTORS) / units.cpu()
    groups = [(adapter, recipe.adapter_rate), ({VECTORS: vectors}, recipe.dial_rate)]
    descent = Descent(groups, request.state, loaded.model.device)

    def loss_at(step: int) -> Tensor:
        scripts = request.batches[step - request.steps.start]
        with adapted(blocks, descent.weights):
            return _loss(loaded, scripts, recipe, descent.weights[VECTORS] * units)

    losses, weights = descent.run(request.steps, request.total, loss_at), descent.arrays
    weights[VECTORS] = weights[VECTORS] * units.cpu().numpy()
    return Checkpoint(descent.state, losses, weights)


@torch.no_grad()
def _units(loaded: Loaded, recipe: Recipe) -> Tensor:
    """[layers, 1]: a typical activation, which lets one learning rate suit any model and layer."""
    model = loaded.model
    with recording(find_blocks(model), recipe.dial_layers) as found:
        model(torch.tensor([loaded.tokenizer.encode(_ORDINARY)], device=model.device))
    sizes = [float(found[layer].abs().median()) for layer in recipe.dial_layers]
    return torch.tensor(sizes, device=model.device)[:, None]


def _loss(loaded: Loaded, scripts: Sequence[Script], recipe: Recipe, vectors: Tensor) -> Tensor:
    """A sequel counts by the root of its length, so that long replies don't drown short labels."""
    trie, rows, targets, levels = Trie(), [], list[int](), dict[int, np.ndarray]()
    for script in scripts:
        text = encode_lines(loaded.tokenizer, [*script.lines, script.sequel])
        given = int(np.searchsorted(text.lines, len(script.lines)))
        own = script.levels[text.lines[:-1].clip(max=len(script.lines) - 1)]
        own[np.searchsorted(text.lines, len(script.lines) - 1) : given - 1] = 0
        path = trie.add(text.ids[:-1], [row.tobytes() for row in own])
        levels.update(zip(path, own, strict=True))
        rows.append(path[given - 1 :])
        targets += text.ids[given:]
    by_row = torch.from_numpy(np.stack([levels[row] for row in range(len(levels))])).to(vectors)
    pushes = dict(
        zip(recipe.dial_layers, torch.einsum("td,dlw->ltw", by_row, vectors), strict=True)
    )

    def push(layer: int, residual: Tensor) -> Tensor:
        return residual + pushes[layer].to(residual)

    with tapped(find_blocks(loaded.model), {layer: partial(push, layer) for layer in pushes}):
        logprobs = logprobs_in(loaded.model, trie, rows, targets)
    return -torch.stack([own.sum() / len(own) ** 0.5 for own in logprobs]).mean()
