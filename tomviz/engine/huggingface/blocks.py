"""Finding a transformer's blocks, and hooks on them that always come off."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from transformers import PreTrainedConfig, PreTrainedModel

from tomviz.core.direction import Direction
from tomviz.errors import TomvizError

Tap = Callable[[Tensor], Tensor | None]
"""Sees a block's output, [batch, tokens, width], and may return a replacement."""


class _DeepEnoughError(Exception):
    """Ends a pass after the last block that was asked for."""


def _find_blocks(model: PreTrainedModel) -> list[nn.Module]:
    """The largest list of modules that has one entry for each layer."""
    n_layers = model.config.get_text_config().num_hidden_layers
    lists = [m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m) == n_layers]
    if not lists:
        raise TomvizError(f"Can't find the {n_layers} blocks of {type(model).__name__}.")
    return list(max(lists, key=lambda blocks: sum(p.numel() for p in blocks.parameters())))


find_blocks = lru_cache(maxsize=2)(_find_blocks)  # a worker has a model and its twin


def shares_keys(model: PreTrainedModel) -> bool:
    """Whether its upper layers attend with the keys and values of lower ones."""
    return bool(getattr(model.config.get_text_config(), "num_kv_shared_layers", 0))


def require_one_stream(model: PreTrainedModel, name: str) -> None:
    """Everything in tomviz reads or changes one vector for each token and block."""
    output = _first_output(model)
    shape = (output if isinstance(output, Tensor) else output[0]).shape
    if shape != (1, 1, model.config.get_text_config().hidden_size):
        raise TomvizError(
            f"{name} passes several residual streams from block to block, and tomviz can read and "
            "steer only a model that has one. Choose another model."
        )


@lru_cache(maxsize=2)
def _first_output(model: PreTrainedModel) -> Any:
    """The first block's, for one token. Some families wrap it in a tuple."""
    outputs: list[Any] = []

    def keep(*call: Any) -> None:
        outputs.append(call[-1])
        raise _DeepEnoughError

    hook = find_blocks(model)[0].register_forward_hook(keep)
    with hook, torch.no_grad(), suppress(_DeepEnoughError):
        model(torch.tensor([[0]], device=model.device), use_cache=False)
    return outputs[0]


@contextmanager
def tapped(blocks: Sequence[nn.Module], taps: Mapping[int, Tap]) -> Iterator[None]:
    """Run `taps[layer]` on the residual stream as it leaves that block."""
    with ExitStack() as hooks:
        for layer, tap in taps.items():
            hooks.enter_context(tap_output(blocks[layer], tap))
        yield


def tap_output(module: nn.Module, tap: Tap) -> RemovableHandle:
    return module.register_forward_hook(partial(_apply, tap))


@contextmanager
def steered(model: PreTrainedModel, direction: Direction) -> Iterator[None]:
    """Add a direction at every token of a user's own model, which no cache here keeps alive."""
    if not isinstance(getattr(model, "config", None), PreTrainedConfig):
        raise TomvizError(
            f"`applied` takes a transformers model, and not {type(model).__name__}. For an "
            "api.Model, give the direction to `run` or `generate` as one of the `edits`."
        )

    def add(layer: int, residual: Tensor) -> Tensor:
        return residual + residual.new_tensor(direction[layer])

    blocks = _find_blocks(model)
    direction.require_fit(len(blocks), model.config.get_text_config().hidden_size)
    with tapped(blocks, {layer: partial(add, layer) for layer in direction}):
        yield


@contextmanager
def recording(blocks: Sequence[nn.Module], layers: Collection[int]) -> Iterator[dict[int, Tensor]]:
    """End a pass at the highest of `layers`, with each one's output, [tokens, width], filled in."""
    outputs: dict[int, Tensor] = {}

    def record(layer: int, residual: Tensor) -> None:
        outputs[layer] = residual[0].clone()
        if layer == max(layers):
            raise _DeepEnoughError

    taps = {layer: partial(record, layer) for layer in layers}
    with tapped(blocks, taps), suppress(_DeepEnoughError):
        yield outputs


def _apply(tap: Tap, _block: nn.Module, _inputs: Any, output: Any) -> Any:
    if isinstance(output, Tensor):
        return tap(output)
    residual = tap(output[0])
    return None if residual is None else (residual, *output[1:])


@contextmanager
def skipped(model: PreTrainedModel, highest: int) -> Iterator[None]:
    """Make the blocks up to that one hand on their input, without loading offloaded weights."""
    blocks = find_blocks(model)[: highest + 1]
    as_tuple = not isinstance(_first_output(model), Tensor)

    def hand_on(hidden_states: Tensor, *_args: Any, **_kwargs: Any) -> Any:
        return (hidden_states,) if as_tuple else hidden_states

    # accelerate puts its own `forward` on the instance, which has to come back afterwards.
    originals = [vars(block).get("forward") for block in blocks]
    try:
        for block in blocks:
            vars(block)["forward"] = hand_on
        yield
    finally:
        for block, original in zip(blocks, originals, strict=True):
            vars(block).pop("forward", None)
            if original is not None:
                vars(block)["forward"] = original
