"""One input of a Forward request, checked and laid out as rows for either path to run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.core.sites import EVERY, Edit, Index, Part, Replace, Site, numbered, random_like
from tomviz.engine.forward import Forward, Ids, Input
from tomviz.engine.huggingface.parts import Place, head_width
from tomviz.engine.huggingface.trie import Trie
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
    """An edit at one place. `vectors` is [rows, width], or [rows, heads, ...] as `columns` is.

    A replacement's control has unit vectors as its `noise`, in the same shape.
    """

    rows: np.ndarray
    columns: np.ndarray | None
    vectors: np.ndarray
    replaces: bool
    noise: np.ndarray | None


class Variant(NamedTuple):
    """Its changes by place. All before `token`, and all below `layer`'s output, is as without them.

    So `layer` is −1 if it changes something inside the first block.
    """

    token: int
    layer: int
    changes: Mapping[Place, Sequence[_Change]]


class Plan:
    """`part`, `layers`, `tokens` and `columns` are where to read.

    Each part has one vector for a token, with its heads side by side, and columns pick among those.
    """

    def __init__(self, given: Input, request: Forward, model: PreTrainedModel) -> None:
        self._model, self._config = model, model.config.get_text_config()
        _check(given, request.top_k, self._config.vocab_size)
        self.given, self.top_k, self.keeps_logits = given, request.top_k, request.logits
        self.part = request.read.part
        self.layers, self.tokens, self.columns = self._resolve(request.read)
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
        scores = self.predicting or self.top_k or self.keeps_logits
        return self.is_unedited and len(self.layers) > 0 and self.can_pack and not scores

    @cached_property
    def can_pack(self) -> bool:
        """The packed path keeps only the residual stream, and forms no attention patterns."""
        parts = {part for variant in self.variants for part, _ in variant.changes}
        return self.part == Part.RESIDUAL and Part.ATTENTION not in parts

    @cached_property
    def key(self) -> object:
        """All that the unedited prompt's outputs depend on, beside the model."""
        parts = (
            self.layers.tolist(),
            self.tokens.tolist(),
            self.given.ids,
            *self.given.continuations,
        )
        read = self.part, None if self.columns is None else str(self.columns.tolist())
        return self.top_k, self.keeps_logits, read, *map(tuple, parts)

    def read(self, residuals: Tensor) -> Tensor:
        """[layers, tokens, width], from every layer's outputs at the rows that are kept."""
        return residuals[self.layers[:, None], self.tokens - self.layout.first].float()

    def edit(
        self, found: Tensor, place: Place, variants: Sequence[Variant], rows: Sequence[int]
    ) -> Tensor:
        """`found`, [variants, rows, columns], after their changes. `rows` are in order."""
        changes = [(i, own) for i, one in enumerate(variants) for own in one.changes.get(place, ())]
        if not changes:
            return found
        shape = len(variants), self.layout.n_rows - rows[0], found.shape[-1]
        is_whole = all(change.columns is None for _, change in changes)
        cleared = np.zeros((*shape[:2], 1) if is_whole else shape, bool)
        added, present = np.zeros(shape, np.float32), np.subtract(rows, rows[0])
        for i, change in changes:
            at, vectors = _index(change.rows - rows[0], change.columns), change.vectors
            if change.noise is not None:
                before = np.zeros(shape[1:], np.float32)
                before[present] = found[i].float().cpu().numpy()
                vectors = change.noise * np.linalg.norm(vectors - before[at], axis=-1)[..., None]
            elif change.replaces:
                cleared[i][at], added[i][at] = True, 0
            added[i][at] += vectors
        mask, sums = (torch.from_numpy(own[:, present]) for own in (cleared, added))
        return found.masked_fill(mask.to(found.device), 0) + sums.to(found)

    def picked(self, found: Tensor) -> Tensor:
        """What is read of one layer's [rows, columns]."""
        return found[_index(self.tokens, self.columns)].float().cpu()

    def shape_of(self, columns: np.ndarray | None) -> tuple[int, ...]:
        """Of one token's activation."""
        return (self._config.hidden_size,) if columns is None else columns.shape

    def _variant(self, edits: Sequence[Edit]) -> Variant:
        changes, token = defaultdict(list), self.layout.last
        for edit in edits:
            for layer, change in self._changes(edit):
                changes[edit.site.part, layer].append(change)
                token = min(token, int(change.rows.min()))
        joins = (layer - (part != Part.RESIDUAL) for part, layer in changes)
        return Variant(token, min(joins, default=self._config.num_hidden_layers - 1), changes)

    def _changes(self, edit: Edit) -> Iterator[tuple[int, _Change]]:
        if edit.seed is not None and edit.site.part == Part.ATTENTION:
            edit = self._on_other_keys(edit)
        (layers, rows, columns), replaces = self._resolve(edit.site), isinstance(edit, Replace)
        each = self.shape_of(columns)
        vectors, noise = _spread(edit, (len(layers), len(rows), *each)), None
        if edit.seed is not None:
            # Wherever the edit repeats a vector, its control repeats a direction.
            distinct = np.ones(np.broadcast_shapes(np.shape(edit.vectors), each)) / each[-1] ** 0.5
            noise = np.broadcast_to(random_like(distinct, edit.seed), vectors.shape)
            if not replaces:
                vectors, noise = noise * np.linalg.norm(vectors, axis=-1, keepdims=True), None
        taken: slice | np.ndarray = EVERY
        if edit.onward:
            later = np.arange(self.layout.last + 1, self.layout.n_rows)
            taken = np.arange(len(rows) + len(later)).clip(max=len(rows) - 1)
            rows = np.append(rows, later)
        for i, layer in enumerate(layers.tolist()):
            own_noise = None if noise is None else noise[i, taken]
            yield layer, _Change(rows, columns, vectors[i, taken], replaces, own_noise)

    def _on_other_keys(self, edit: Edit) -> Edit:
        """Tokens that it can see and doesn't name come first, in case there are too few of them."""
        tokens, keys = (self._positions(own) for own in (edit.site.tokens, edit.site.keys))
        order = np.random.default_rng(edit.seed).permutation(len(self.given.ids)).tolist()
        order.sort(key=lambda key: (key > tokens.max(initial=0), key in keys))
        return replace(edit, site=replace(edit.site, keys=order[: len(keys)]), seed=None)

    def _resolve(self, site: Site) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Its layers, its tokens, and for heads their columns, [heads, head width or keys]."""
        layers = numbered(site.layers, self._config.num_hidden_layers, "The model has layers")
        if site.part in (Part.RESIDUAL, Part.MLP):
            return layers, self._positions(site.tokens), None
        width = head_width(self._model, layers.tolist())
        within = np.arange(width)
        if site.part == Part.ATTENTION:
            width, within = len(self.given.ids), self._positions(site.keys)
        heads = numbered(site.heads, self._config.num_attention_heads, "Each layer has heads")
        return layers, self._positions(site.tokens), heads[:, None] * width + within

    def _positions(self, tokens: Index | str | None) -> np.ndarray:
        return numbered(tokens, len(self.given.ids), "The prompt has tokens")


def _index(rows: np.ndarray, columns: np.ndarray | None) -> tuple[np.ndarray, ...]:
    return (rows,) if columns is None else (rows[:, None, None], columns)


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


def _spread(edit: Edit, shape: tuple[int, ...]) -> np.ndarray:
    if not all(shape):
        raise TomvizError(f"An edit needs a layer and a token, which {edit.site} doesn't give.")
    try:
        return np.broadcast_to(edit.vectors, shape)
    except ValueError:
        raise TomvizError(
            f"An edit's vectors, {np.shape(edit.vectors)}, don't fit its site's activations, "
            f"{shape}."
        ) from None
