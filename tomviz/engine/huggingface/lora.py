"""Low-rank adapters (LoRA) as hooks, so that none outlasts the request that names it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

Adapter = Mapping[str, Tensor]
"""`LAYER.MODULE.down`, [rank, inputs], and `LAYER.MODULE.up`, [outputs, rank], for each module."""


def new_adapter(
    blocks: Sequence[nn.Module], layers: Iterable[int], rank: int, seed: int
) -> dict[str, Tensor]:
    """An adapter that changes nothing yet, on every linear map of those layers."""
    adapter, draws = {}, torch.Generator().manual_seed(seed)
    for layer in layers:
        for name, inputs, outputs in _linear_maps(blocks[layer], str(layer)):
            adapter[f"{name}.down"] = torch.randn(rank, inputs, generator=draws) / inputs**0.5
            adapter[f"{name}.up"] = torch.zeros(outputs, rank)
    return adapter


@lru_cache(maxsize=32)
def load_adapter(path: Path, model: PreTrainedModel) -> Adapter:
    tensors = safetensors.torch.load_file(path)
    # A tensor first made under inference mode could never take part in training.
    with torch.inference_mode(False):
        return {name: t.to(model.device, model.dtype, copy=True) for name, t in tensors.items()}


def scrambled(adapter: Adapter, seed: int) -> Adapter:
    """A control of the same size: each map writes to a random direction in place of its own."""
    draws = torch.Generator().manual_seed(seed)

    def scramble(up: Tensor) -> Tensor:
        signs = torch.randint(2, (len(up), 1), generator=draws) * 2 - 1
        return up[torch.randperm(len(up), generator=draws)] * signs.to(up)

    return {k: scramble(w) if k.endswith(".up") else w for k, w in sorted(adapter.items())}


@contextmanager
def adapted(
    blocks: Sequence[nn.Module], adapter: Adapter, gate: Tensor | None = None
) -> Iterator[None]:
    """`gate`, which broadcasts to [batch, tokens, 1], is the adapter's strength at each token."""
    with ExitStack() as stack:
        for hook in attach(blocks, adapter, gate):
            stack.enter_context(hook)
        yield


def attach(
    blocks: Sequence[nn.Module], adapter: Adapter, gate: Tensor | None = None
) -> list[RemovableHandle]:
    hooks = []
    for path in (key.removesuffix(".down") for key in adapter if key.endswith(".down")):
        layer, _, name = path.partition(".")
        add = partial(_add, adapter[f"{path}.down"], adapter[f"{path}.up"], gate)
        hooks.append(blocks[int(layer)].get_submodule(name).register_forward_hook(add))
    return hooks


def _linear_maps(module: nn.Module, name: str) -> Iterator[tuple[str, int, int]]:
    """Each one's name, inputs and outputs. One of PEFT's layers counts as the map that it wraps."""
    base = getattr(module, "base_layer", module)
    if isinstance(base, nn.Linear):
        yield name, base.in_features, base.out_features
    elif isinstance(base, Conv1D):
        yield name, base.nx, base.nf
    else:
        for own, child in module.named_children():
            yield from _linear_maps(child, f"{name}.{own}")


def _add(
    down: Tensor,
    up: Tensor,
    gate: Tensor | None,
    _module: nn.Module,
    inputs: tuple[Tensor],
    output: Tensor,
) -> Tensor:
    low = nn.functional.linear(inputs[0].to(output), down.to(output))
    if gate is not None:
        low = low * gate.to(low)
    return output.flatten(0, -2).addmm(low.flatten(0, -2), up.to(output).T).view_as(output)
