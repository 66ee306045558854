"""One input of a Forward request, checked and laid out as rows for either path to run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.backends.forward_protocol import Edit, Forward, Ids, Index, Input, Replace, Site
from tomviz.backends.huggingface.trie import Trie
from tomviz.errors import TomvizError


@dataclass(frozen=True)
class Layout:
    """A row for each of the prompt's tokens, and then its continuations' rows as a trie.

    texts: the prompt with each continuation, whose final token needs no row as it predicts nothing.
    last: the prompt's last row. It and all after it are scored.
    first: the first row whose activations are kept, which is 0 unless `last` will do.
    """

    texts: tuple[Ids, ...]
    last: int
    first: int

    @cached_property
    def trie(self) -> Trie:
        return Trie(self.texts)

    @property
    def n_rows(self) -> int:
        return len(self.trie.tokens)


class _Change(NamedTuple):
    """An edit at one layer. `vectors` is [rows, width]."""

    rows: np.ndarray
    vectors: np.ndarray
    replaces: bool


class Variant(NamedTuple):
    """Its changes by layer. All before `token`, and all below `layer`, is as without them."""

    token: int
    layer: int
    changes: Mapping[int, Sequence[_Change]]


class Plan:
    """`layers` and `tokens` are where to read."""

    def __init__(self, given: Input, request: Forward, model: PreTrainedModel) -> None:
        config = model.config.get_text_config()
        _check(given, request.top_k, config.vocab_size)
        self.given, self.top_k = given, request.top_k
        self._n_layers, self.width = config.num_hidden_layers, config.hidden_size
        self.layers, self.tokens = self._resolve(request.read)
        ids, endings = tuple(given.ids), [tuple(own[:-1]) for own in given.continuations]
        texts, last = tuple(dict.fromkeys(ids + own for own in endings or [()])), len(ids) - 1
        self.layout = Layout(texts, last, last)
        self.unedited = self._variant(())
        self.variants = [self._variant(edits) for edits in given.variants]
        if min([*self.tokens, *(variant.token for variant in self.variants)]) < last:
            self.layout = Layout(texts, last, 0)
        paths = dict(zip(texts, self.layout.trie.paths, strict=True))
        self.predicting = [row - last for own in endings for row in paths[ids + own][last:]]
        """Which scored row predicts each token of each continuation."""

    @property
    def is_unedited(self) -> bool:
        return len(self.variants) == 1 and not self.variants[0].changes

    @property
    def only_reads(self) -> bool:
        return self.is_unedited and len(self.layers) > 0 and not (self.predicting or self.top_k)

    @cached_property
    def key(self) -> object:
        """All that the unedited prompt's outputs depend on, beside the model."""
        parts = (
            self.layers.tolist(),
            self.tokens.tolist(),
            self.given.ids,
            *self.given.continuations,
        )
        return self.top_k, *map(tuple, parts)

    def read(self, residuals: Tensor) -> Tensor:
        """[layers, tokens, width], from every layer's outputs at the rows that are kept."""
        return residuals[self.layers[:, None], self.tokens - self.layout.first].float()

    def edit(
        self, residual: Tensor, layer: int, variants: Sequence[Variant], rows: Sequence[int]
    ) -> Tensor:
        """`residual`, [variants, rows, width], after their changes. `rows` are in order."""
        if not any(layer in variant.changes for variant in variants):
            return residual
        shape = len(variants), self.layout.n_rows - rows[0]
        cleared, added = np.zeros((*shape, 1), bool), np.zeros((*shape, self.width), np.float32)
        for i, variant in enumerate(variants):
            for change in variant.changes.get(layer, ()):
                at = i, change.rows - rows[0]
                if change.replaces:
                    cleared[at], added[at] = True, 0
                added[at] += change.vectors
        mask, vectors = (
            torch.from_numpy(a[:, np.subtract(rows, rows[0])]) for a in (cleared, added)
        )
        return residual.masked_fill(mask.to(residual.device), 0) + vectors.to(residual)

    def _variant(self, edits: Sequence[Edit]) -> Variant:
        changes, token = defaultdict(list), self.layout.last
        for edit in edits:
            layers, rows = self._resolve(edit.site)
            vectors = _spread(edit, (len(layers), len(rows), self.width))
            if edit.onward:
                later = np.arange(self.layout.last + 1, self.layout.n_rows)
                rows = np.append(rows, later)
                vectors = np.append(vectors, vectors[:, -1:].repeat(len(later), axis=1), axis=1)
            for layer, own in zip(layers.tolist(), vectors, strict=True):
                changes[layer].append(_Change(rows, own, isinstance(edit, Replace)))
            token = min(token, *rows.tolist())
        return Variant(token, min(changes, default=self._n_layers - 1), changes)

    def _resolve(self, site: Site) -> tuple[np.ndarray, np.ndarray]:
        layers = _numbers(site.layers, self._n_layers, "The model has layers")
        return layers, _numbers(site.tokens, len(self.given.ids), "The prompt has tokens")


def _check(given: Input, top_k: int, vocabulary: int) -> None:
    if not 0 <= top_k <= vocabulary:
        raise TomvizError(f"top_k must be from 0 to {vocabulary}, not {top_k}.")
    if not given.variants:
        raise TomvizError("An input needs a variant. One with no edits is the prompt as it is.")
    for ids in (given.ids, *given.continuations):
        if not (len(ids) and min(ids) >= 0 and max(ids) < vocabulary):
            raise TomvizError(
                f"A prompt or a continuation is one or more token ids from 0 to {vocabulary - 1}."
            )


def _numbers(index: Index, count: int, what: str) -> np.ndarray:
    try:
        return np.arange(count)[[*index] if isinstance(index, Sequence) else index].reshape(-1)
    except IndexError:
        raise TomvizError(f"{what} 0 to {count - 1}, so {index} isn't among them.") from None


def _spread(edit: Edit, shape: tuple[int, ...]) -> np.ndarray:
    if not all(shape):
        raise TomvizError(f"An edit needs a layer and a token, which {edit.site} doesn't give.")
    try:
        return np.broadcast_to(edit.vectors, shape)
    except ValueError:
        raise TomvizError(
            f"An edit's vectors, {np.shape(edit.vectors)}, don't fit its site's layers, tokens and "
            f"width, {shape}."
        ) from None
