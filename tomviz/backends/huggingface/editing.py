"""Reading and editing prompts' last tokens, from the activation cache where it can."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import lru_cache, partial

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch import Tensor

from tomviz.backends.activation_cache import Caches
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.packed import Context, PackedPath, Read
from tomviz.backends.huggingface.plain import PlainPath
from tomviz.backends.huggingface.trie import pack
from tomviz.backends.memory import Room
from tomviz.backends.protocol import Capture, NextTokens, Prompt, Reading, Score, Scores

_ROWS = 1024  # of one reading pass: enough to keep its matrix products efficient
_EDITS = 384
_TOP_K = 5
_SUMMED_ROWS = 16  # of logits, which then stay in the processor's cache


class Editor:
    """Prompts longer than `packed_tokens` take the plain path."""

    def __init__(self, loaded: Loaded, packed_tokens: float, caches: Caches, room: Room) -> None:
        self._plain = PlainPath(loaded.model)
        self._packed = PackedPath(loaded.model)
        self._packed_tokens = packed_tokens
        self._caches = caches
        self._room = room
        self._identity = astuple(loaded.info)
        self._context = lru_cache(maxsize=4)(self._load_context)

    def capture(self, request: Capture) -> list[Reading]:
        readings = self._caches.readings
        stored = {prompt: readings.get(self._reading_key(prompt)) for prompt in request.prompts}
        missing = [prompt for prompt, content in stored.items() if content is None]
        for prompt, residuals, logits in self._read(missing, request.to_edit):
            next_tokens = _summarise(logits[None], prompt, _TOP_K)
            arrays = {"residuals": residuals.float().numpy(), **vars(next_tokens)}
            stored[prompt] = content = safetensors.numpy.save(arrays)
            readings.put(self._reading_key(prompt), content)
        loaded = (safetensors.numpy.load(stored[prompt] or b"") for prompt in request.prompts)
        return [Reading(arrays.pop("residuals"), NextTokens(**arrays)) for arrays in loaded]

    def score(self, request: Score) -> Scores:
        prompt, order = request.prompt, np.argsort(request.layers, kind="stable")
        layers, deltas = torch.tensor(request.layers[order]), torch.tensor(request.deltas[order])

        def scored(edits: slice) -> Scores:
            logits = self._edit(prompt, layers[edits], deltas[edits].float(), request.plain)
            rows = _summarise(logits, prompt, request.top_k)
            after = NextTokens(*(array[1:] for array in vars(rows).values()))
            return Scores(rows.answers[:1].repeat(len(logits) - 1, axis=0), after)

        batches = list(self._room.batches(len(order), _EDITS, scored))
        return Scores.gather(batches, np.argsort(order))

    def _read(
        self, missing: Sequence[Prompt], to_edit: frozenset[Prompt]
    ) -> Iterator[tuple[Prompt, Tensor, Tensor]]:
        """Each prompt with its residuals and logits, in any order."""
        for prompt in missing:
            if not self._packs(prompt):
                yield prompt, *self._plain.read(prompt.ids)
        waiting = [prompt for prompt in missing if self._packs(prompt)]
        while waiting:
            read = self._room.fit(_ROWS, partial(self._read_first, waiting))
            for i, prompt in enumerate(waiting[: len(read.paths)]):
                if prompt in to_edit:
                    self._store_context(prompt.ids, read.context(i))
                yield prompt, read.residuals[i], read.logits[i]
            waiting = waiting[len(read.paths) :]

    def _read_first(self, waiting: Sequence[Prompt], rows: int) -> Read:
        return self._packed.read(pack((prompt.ids for prompt in waiting), rows))

    def _edit(self, prompt: Prompt, layers: Tensor, deltas: Tensor, plain: bool) -> Tensor:
        if self._packs(prompt) and not plain:
            return self._packed.edit(prompt.ids[-1], self._context(prompt.ids), layers, deltas)
        edits = zip(layers.tolist(), deltas, strict=True)
        edited = [self._plain.edit(prompt.ids, layer, delta) for layer, delta in edits]
        return torch.stack([self._plain.logits(prompt.ids), *edited])

    def _load_context(self, ids: tuple[int, ...]) -> Context:
        if content := self._caches.contexts.get((self._identity, ids)):
            return Context(**safetensors.torch.load(content))
        context = self._packed.read(pack([ids], _ROWS)).context(0)
        self._store_context(ids, context)
        return context

    def _store_context(self, ids: tuple[int, ...], context: Context) -> None:
        self._caches.contexts.put((self._identity, ids), safetensors.torch.save(vars(context)))

    def _reading_key(self, prompt: Prompt) -> object:
        return self._identity, prompt.ids, prompt.answers, _TOP_K

    def _packs(self, prompt: Prompt) -> bool:
        return len(prompt.ids) <= self._packed_tokens


def _summarise(logits: Tensor, prompt: Prompt, top_k: int) -> NextTokens:
    kept = []
    for rows in logits.split(_SUMMED_ROWS):
        logprobs = rows.log_softmax(-1, dtype=torch.float32)
        top = logprobs.topk(top_k)
        kept.append((logprobs[:, list(prompt.answers)], top.indices, top.values))
    return NextTokens(*(torch.cat(own).cpu().numpy() for own in zip(*kept, strict=True)))
