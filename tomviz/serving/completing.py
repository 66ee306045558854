"""Replying to many chats at once, with whatever they share computed once.

The chats' tokens are rows of a trie, and each sees only its own path. The first chat's keys and
values outlast the request, so that the next one doesn't pay for the same worked examples again.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.serving.attention import Heads, attending
from tomviz.serving.blocks import find_blocks, tapped
from tomviz.serving.loading import Loaded
from tomviz.serving.prompts import shared_length
from tomviz.serving.rows import Ids
from tomviz.serving.tracing import Tracer
from tomviz.serving.trie import Trie

_ROWS_A_PASS = 256  # bounds the memory that attention takes


class _Forest:
    """Paths of rows that can grow, and the keys and values of the rows that have been read."""

    def __init__(
        self, model: PreTrainedModel, prompts: Sequence[Ids], to_come: int, last: "_Forest | None"
    ) -> None:
        self._model, trie = model, Trie()
        for ids in prompts:
            trie.add(ids)
        self._tokens, self._positions, self.paths = trie.tokens, trie.positions, trie.paths
        self._room = len(trie.tokens) + to_come * len(prompts)
        self._on_path = torch.zeros(len(prompts), self._room, dtype=torch.bool)
        self._owners: list[int] = []
        for owner, (path, fresh) in enumerate(zip(trie.paths, trie.fresh, strict=True)):
            self._on_path[owner, path] = True
            self._owners += [owner] * (fresh.stop - fresh.start)
        self._first: Ids = prompts[0]
        self._states: dict[int, Tensor] = {}
        self._read = 0
        if last:
            ends = (path[-1] for path in self.paths)  # whose outputs are wanted
            self._read = min(shared_length(last._first, self._first), *ends)
            for layer, states in last._states.items():
                self._states[layer] = self._with_room(states[:, :, : self._read])

    def extend(self, owner: int, token: int) -> None:
        self._on_path[owner, len(self._tokens)] = True
        self._positions.append(len(self.paths[owner]))
        self.paths[owner].append(len(self._tokens))
        self._tokens.append(token)
        self._owners.append(owner)

    def read(self, owners: Sequence[int], layer: int | None = None) -> Tensor:
        """Read the new rows. At those paths' ends: block `layer`'s output, or else the logits."""
        ends = [self.paths[owner][-1] for owner in owners]
        found: dict[int, Tensor] = {}
        while (start := self._read) < len(self._tokens):
            self._read = min(start + _ROWS_A_PASS, len(self._tokens))
            wanted = [end for end in ends if start <= end < self._read]
            outputs = self._forward(start, [end - start for end in wanted], layer)
            found |= dict(zip(wanted, outputs, strict=True))
        return torch.stack([found[end] for end in ends])

    def _forward(self, start: int, wanted: list[int], layer: int | None) -> Tensor:
        model, new = self._model, slice(start, self._read)
        rows = torch.arange(self._read)
        hidden = ~self._on_path[self._owners[new], : self._read] | (rows > rows[new, None])
        ids, positions = torch.tensor([self._tokens[new], self._positions[new]]).to(model.device)
        residuals: list[Tensor] = []
        taps = {} if layer is None else {layer: residuals.append}
        with attending(model, partial(self._attend, new, hidden)), tapped(find_blocks(model), taps):
            logits = model(
                ids[None],
                position_ids=positions[None],
                use_cache=False,
                logits_to_keep=torch.tensor(wanted, dtype=torch.long),
            ).logits
        return residuals[0][0, wanted] if residuals else logits[0]

    def _attend(self, new: slice, hidden: Tensor, heads: Heads) -> Tensor:
        fresh = torch.stack([heads.key, heads.value])
        if heads.layer not in self._states:
            self._states[heads.layer] = self._with_room(fresh)
        states = self._states[heads.layer]
        states[:, :, new] = fresh
        keys, values = states[:, :, : new.stop]
        return heads.attend_to(keys, values, hidden)

    def _with_room(self, states: Tensor) -> Tensor:
        """[keys and values, kv heads, rows, dim]"""
        return torch.nn.functional.pad(states, (0, 0, 0, self._room - states.shape[2]))


class Completer:
    """Chats that would outgrow `packed_tokens` take the plain path, one at a time."""

    def __init__(self, loaded: Loaded, tracer: Tracer, packed_tokens: float) -> None:
        self._model = loaded.model
        self._tokenizer = loaded.tokenizer
        self._tracer = tracer
        self._packed_tokens = packed_tokens
        self._stops = set(loaded.tokenizer.all_special_ids)
        self._last: _Forest | None = None

    @torch.inference_mode()
    def complete(self, prompts: Sequence[Ids], max_tokens: int) -> list[str]:
        """Each prompt's likeliest tokens, up to a control token."""
        if max(map(len, prompts)) + max_tokens > self._packed_tokens:
            return [self._spell(self._plainly(ids, max_tokens)) for ids in prompts]
        said: list[list[int]] = [[] for _ in prompts]
        going = list(range(len(prompts)))
        forest = self._forest(prompts, max_tokens)
        while going and len(said[going[0]]) < max_tokens:
            drawn = zip(going, forest.read(going).argmax(-1).tolist(), strict=True)
            going = []
            for owner, token in drawn:
                if token not in self._stops:
                    said[owner].append(token)
                    forest.extend(owner, token)
                    going.append(owner)
        self._last = forest
        return [self._spell(tokens) for tokens in said]

    @torch.inference_mode()
    def peek(self, prompts: Sequence[Ids], layer: int) -> np.ndarray:
        """Block `layer`'s output at each prompt's last token, [prompts, width]."""
        if max(map(len, prompts)) > self._packed_tokens:
            rows = torch.stack([self._tracer.outputs(ids, [layer])[layer][-1] for ids in prompts])
        else:
            rows = self._forest(prompts, 0).read(range(len(prompts)), layer)
        return rows.float().cpu().numpy()

    def _forest(self, prompts: Sequence[Ids], to_come: int) -> _Forest:
        last, self._last = self._last, None
        return _Forest(self._model, prompts, to_come, last)

    def _plainly(self, ids: Ids, max_tokens: int) -> list[int]:
        said: list[int] = []
        cache: Any = None
        while len(said) < max_tokens:
            tokens = torch.tensor([said[-1:] or ids], device=self._model.device)
            output = self._model(tokens, cache=cache, use_cache=True, logits_to_keep=1)
            cache, token = output.cache, int(output.logits[0, -1].argmax())
            if token in self._stops:
                break
            said.append(token)
        return said

    def _spell(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens)).strip()
