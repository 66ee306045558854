"""Attention for passes whose rows are not one sequence, plugged in through transformers' API."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel

_NAME = "tomviz"


class UnusualAttentionError(Exception):
    """A layer adds something of its own to its attention scores, which `Heads` would leave out."""


@dataclass(frozen=True)
class Heads:
    """One layer's inputs to attention, with the query heads grouped by the keys that they share.

    query: [kv heads, group, rows, dim], already scaled. key, value: [kv heads, rows, dim].
    The rows of a batch follow one another.
    """

    layer: int
    query: Tensor
    key: Tensor
    value: Tensor
    softcap: float | None

    def attend_to(self, rows: slice, keys: Tensor, values: Tensor, hidden: Tensor) -> Tensor:
        """Attention of `rows` to [kv heads, tokens, dim], but for `hidden`, [rows, tokens]."""
        query, hidden = self.query[:, :, rows], hidden.to(keys.device)
        if self.softcap:
            scores = self._capped(torch.einsum("hgqd,hkd->hgqk", query, keys))
            weights = self._softmax(scores.masked_fill_(hidden, -torch.inf))
            return torch.einsum("hgqk,hkd->hgqd", weights, values)
        keys, values = (own[:, None].expand(-1, query.shape[1], -1, -1) for own in (keys, values))
        return nn.functional.scaled_dot_product_attention(query, keys, values, ~hidden, scale=1)

    def attend_in_parallel(self, keys: Tensor, values: Tensor, hidden: Tensor) -> Tensor:
        """Attention of each run of n rows to a shared past, [kv heads, tokens, dim], and to its own
        rows but for `hidden`, [n, n]."""
        n, keys, values = len(hidden), keys.to(self.key), values.to(self.value)
        to_past = torch.einsum("hgqd,hkd->hgqk", self.query, keys)
        if n == 1:  # for which the general products below are far slower
            to_own = (self.query * self.key[:, None]).sum(-1, keepdim=True)
        else:
            runs = self.query.unflatten(2, (-1, n)), self.key.unflatten(1, (-1, n))
            to_own = torch.einsum("hgrqd,hrkd->hgrqk", *runs).flatten(2, 3)
        scores = self._capped(torch.cat([to_past, to_own], dim=-1))
        scores[..., -n:].unflatten(2, (-1, n)).masked_fill_(hidden.to(keys.device), -torch.inf)
        on_past, on_own = self._softmax(scores).split([keys.shape[1], n], dim=-1)
        output = torch.einsum("hgqk,hkd->hgqd", on_past, values)
        if n == 1:
            return output.addcmul_(on_own, self.value[:, None])
        runs = on_own.unflatten(2, (-1, n)), self.value.unflatten(1, (-1, n))
        return output.add_(torch.einsum("hgrqk,hrkd->hgrqd", *runs).flatten(2, 3))

    def _capped(self, scores: Tensor) -> Tensor:
        return torch.tanh(scores / self.softcap) * self.softcap if self.softcap else scores

    def _softmax(self, scores: Tensor) -> Tensor:
        return scores.softmax(-1, dtype=torch.float32).to(self.value.dtype)


Attend = Callable[[Heads], Tensor]
"""Returns [kv heads, group, rows, dim]."""

_attend: ContextVar[Attend] = ContextVar("attend")


@contextmanager
def attending(model: PreTrainedModel, attend: Attend) -> Iterator[None]:
    """Have every layer of `model` call `attend` in place of its own attention."""
    token = _attend.set(attend)
    try:
        with implemented_by(model, _NAME):
            yield
    finally:
        _attend.reset(token)


@contextmanager
def implemented_by(model: PreTrainedModel, name: str) -> Iterator[None]:
    """Use the attention function that transformers knows by that name."""
    # `set_attn_implementation` would walk every module, twice for each token of a reply.
    original, model.config._attn_implementation = model.config._attn_implementation, name
    try:
        yield
    finally:
        model.config._attn_implementation = original


def _dispatch(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: Tensor | None,
    scaling: float | None = None,
    softcap: float | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    if any(isinstance(own, Tensor) and own.is_floating_point() for own in others.values()):
        raise UnusualAttentionError
    batch = len(query)
    query, key, value = (own.transpose(0, 1).flatten(1, 2) for own in (query, key, value))
    grouped = (query * (scaling or query.shape[-1] ** -0.5)).unflatten(0, (len(key), -1))
    output = _attend.get()(Heads(vars(module)["layer_idx"], grouped, key, value, softcap))
    return output.flatten(0, 1).transpose(0, 1).unflatten(0, (batch, -1)).contiguous(), None


AttentionInterface.register(_NAME, _dispatch)
