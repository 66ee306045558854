"""Finding a block's heads, attention and MLP, and hooks on them that always come off."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from tomviz.core.sites import Part
from tomviz.engine.huggingface.attention import implemented_by
from tomviz.engine.huggingface.blocks import Tap, find_blocks, tap_output
from tomviz.errors import TomvizError

Place = tuple[str, int]
"""A Part, and the layer that it is in."""

_ATTENTIONS = ("self_attn", "attn", "self_attention", "attention")
_PROJECTIONS = ("o_proj", "out_proj", "c_proj", "dense")
_MLPS = ("mlp", "feed_forward", "ffn", "shared_mlp", "block_sparse_moe", "experts")
_SOFTMAXES = (nn.functional.softmax, torch.softmax, Tensor.softmax)


@contextmanager
def tapped_parts(model: PreTrainedModel, taps: Mapping[Place, Tap]) -> Iterator[None]:
    """A tap sees [batch, tokens, columns], or for attention [batch, heads, tokens, keys]."""
    with ExitStack() as hooks:
        if any(part == Part.ATTENTION for part, _ in taps):
            hooks.enter_context(implemented_by(model, "eager"))  # the others form no pattern
        for (part, layer), tap in taps.items():
            hooks.enter_context(_hook(model, part, layer, tap))
        yield


def head_width(model: PreTrainedModel, layers: Sequence[int]) -> int:
    projections = (_projection(model, layer) for layer in layers)
    widths = {own.nx if isinstance(own, Conv1D) else own.in_features for own in projections}
    if len(widths) > 1:
        raise TomvizError("These layers' heads differ in width. Name layers of one kind at a time.")
    return max(widths, default=0) // model.config.get_text_config().num_attention_heads


def head_layers(model: PreTrainedModel) -> tuple[int, ...]:
    """The layers that have heads, or where those differ in width, the commonest kind."""
    by_width = defaultdict(list)
    for layer in range(len(find_blocks(model))):
        with suppress(TomvizError, AttributeError):  # no heads, or no linear map that joins them
            width = head_width(model, [layer])
            by_width[width].append(layer)
    most: list[int] = max(by_width.values(), key=len, default=[])
    return tuple(most)


def mlp_layers(model: PreTrainedModel) -> tuple[int, ...]:
    return tuple(at for at, own in enumerate(find_blocks(model)) if _only_child(own, _MLPS))


def _hook(model: PreTrainedModel, part: str, layer: int, tap: Tap) -> AbstractContextManager[Any]:
    match part:
        case Part.HEAD:
            return _projection(model, layer).register_forward_pre_hook(lambda _, own: tap(own[0]))
        case Part.ATTENTION:
            return _tapped_softmax(_attention(model, layer), tap)
        case Part.MLP:
            return tap_output(_mlp(model, layer), tap)
    return tap_output(find_blocks(model)[layer], tap)


def _attention(model: PreTrainedModel, layer: int) -> nn.Module:
    blocks = find_blocks(model)
    if found := _only_child(blocks[layer], _ATTENTIONS):
        return found
    others = ", ".join(str(at) for at, own in enumerate(blocks) if _only_child(own, _ATTENTIONS))
    advice = f"The layers that have are {others}." if others else "No layer of this model has."
    raise TomvizError(f"Layer {layer} has no attention heads. {advice}")


def _projection(model: PreTrainedModel, layer: int) -> Any:
    """The linear map whose input is the heads' outputs."""
    if found := _only_child(attention := _attention(model, layer), _PROJECTIONS):
        return found
    raise TomvizError(f"Can't find where {type(attention).__name__} joins its heads' outputs.")


def _mlp(model: PreTrainedModel, layer: int) -> nn.Module:
    if not (mlp := _only_child(find_blocks(model)[layer], _MLPS)):
        raise TomvizError(f"Layer {layer} has no one module that is its whole MLP.")
    if "residual" in inspect.signature(type(mlp).forward).parameters:  # which it adds itself
        return [own for own in mlp.children() if hasattr(own, "out_features")][-1]
    return mlp


def _only_child(module: nn.Module, names: Sequence[str]) -> nn.Module | None:
    found = [child for name, child in module.named_children() if name in names]
    return found[0] if len(found) == 1 else None


class _Softmax(TorchFunctionMode):
    """No module gives out the pattern before it is used, so this takes it from the softmax."""

    def __init__(self, tap: Tap) -> None:
        super().__init__()
        self._tap, self.was_met = tap, False

    def __torch_function__(
        self, function: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        if function in _SOFTMAXES and result.ndim == 4:
            self.was_met = True
            return self._tap(result)
        return result


@contextmanager
def _tapped_softmax(attention: nn.Module, tap: Tap) -> Iterator[None]:
    """Only while that module runs, since other requests may run between two blocks."""
    softmax = _Softmax(tap)
    with ExitStack() as inside:

        def enter(*_call: object) -> None:
            inside.enter_context(softmax)

        with (
            attention.register_forward_pre_hook(enter),
            attention.register_forward_hook(lambda *_: inside.close()),
        ):
            yield
    if not softmax.was_met:
        raise TomvizError(f"{type(attention).__name__} forms no attention pattern for each head.")
