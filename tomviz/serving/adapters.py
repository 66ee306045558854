"""Low-rank adapters (LoRA) as hooks, so that none outlasts the request that names it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

Adapter = Mapping[str, Tensor]
"""`LAYER.MODULE.down`, [rank, inputs], and `LAYER.MODULE.up`, [outputs, rank], for each module."""


def new_adapter(
    blocks: Sequence[nn.Module], first_layer: int, rank: int, generator: torch.Generator
) -> dict[str, Tensor]:
    """An adapter that changes nothing yet, on every linear map from `first_layer` up."""
    adapter = {}
    for layer in range(first_layer, len(blocks)):
        for name, module in blocks[layer].named_modules():
            if isinstance(module, nn.Linear | Conv1D):
                shape = module.weight.shape
                outputs, inputs = shape if isinstance(module, nn.Linear) else reversed(shape)
                down = torch.randn(rank, inputs, generator=generator) / inputs**0.5
                adapter[f"{layer}.{name}.down"] = down
                adapter[f"{layer}.{name}.up"] = torch.zeros(outputs, rank)
    return adapter


@contextmanager
def adapted(blocks: Sequence[nn.Module], adapter: Adapter) -> Iterator[None]:
    with ExitStack() as hooks:
        for path in (key.removesuffix(".down") for key in adapter if key.endswith(".down")):
            layer, _, name = path.partition(".")
            add = partial(_add, adapter[f"{path}.down"], adapter[f"{path}.up"])
            hooks.enter_context(blocks[int(layer)].get_submodule(name).register_forward_hook(add))
        yield


def _add(
    down: Tensor, up: Tensor, _module: nn.Module, inputs: tuple[Tensor], output: Tensor
) -> Tensor:
    low = nn.functional.linear(inputs[0].to(output), down.to(output))
    return output + nn.functional.linear(low, up.to(output))
