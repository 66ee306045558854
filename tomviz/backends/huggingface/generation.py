"""Continuing branches of scripts, each under its own steering, with many requests in one pass."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import torch
from torch import Tensor

from tomviz.backends.forward_protocol import Ids
from tomviz.backends.huggingface.blocks import find_blocks, tapped
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.lora import Adapter, adapted, load_adapter, scrambled
from tomviz.backends.huggingface.prefilling import Prefiller, Text, feed, rows_a_pass
from tomviz.backends.huggingface.prompts import encode_lines
from tomviz.backends.huggingface.sampling import Sampler
from tomviz.backends.memory import BatchSizer
from tomviz.backends.protocol import Branch, Drafts, Generate, Lora, Reply, Sampling


@dataclass
class _Row:
    """A row may draw its sampler's tokens, rate them, or both. `token` is the next to be fed."""

    sampler: Sampler
    context: Ids
    token: int
    steering: Mapping[int, Tensor]
    loras: Mapping[Lora, float]
    draws: bool
    rates: bool


@dataclass(frozen=True, eq=False)
class Generation:
    """A request under way: each branch's sampler, and the rows that feed them."""

    samplers: Sequence[Sampler]
    rows: Mapping[Text, _Row]
    adapter: Path | None

    @property
    def is_done(self) -> bool:
        return all(sampler.is_done for sampler in self.samplers)

    @property
    def drafts(self) -> Drafts:
        return Drafts(tuple(sampler.text for sampler in self.samplers))

    @property
    def replies(self) -> list[Reply]:
        return [sampler.reply for sampler in self.samplers]


class Generator:
    def __init__(self, loaded: Loaded, prefiller: Prefiller, sizer: BatchSizer) -> None:
        self._loaded = loaded
        self._blocks = find_blocks(loaded.model)
        self._prefiller = prefiller
        self._sizer = sizer
        self._adapter = lru_cache(maxsize=32)(self._load_adapter)

    @torch.inference_mode()
    def begin(self, request: Generate) -> Generation:
        """Read the texts. A bad request fails here, before it can share a pass with others."""
        # Equal branches are one row, which is why no steering gives the plain reply exactly.
        distinct = {branch.key: branch for branch in request.branches}
        by_key = {key: self._rows_of(branch, request.sampling) for key, branch in distinct.items()}
        rows = [row for own in by_key.values() for row in own]
        with adapted(self._blocks, self._shared(request.adapter)):
            contexts = [row.context for row in rows]
            texts = self._prefiller.start(contexts, request.sampling.max_tokens, request.adapter)
        samplers = [by_key[branch.key][0].sampler for branch in request.branches]
        return Generation(samplers, dict(zip(texts, rows, strict=True)), request.adapter)

    @torch.inference_mode()
    def advance(self, generations: Sequence[Generation]) -> None:
        """Add a token to every reply that isn't done."""
        groups: dict[tuple[Path | None, type], dict[Text, _Row]] = defaultdict(dict)
        for generation in generations:
            for text, row in generation.rows.items():
                if not row.sampler.is_done:
                    groups[generation.adapter, type(text)][text] = row
        stepped: list[tuple[_Row, Tensor]] = []
        for (adapter, _), group in groups.items():
            texts, rows = list(group), list(group.values())
            with adapted(self._blocks, self._shared(adapter)):
                step = partial(self._step, texts, rows)
                batches = list(self._sizer.batches(len(rows), rows_a_pass(texts), step))
            stepped += zip(rows, torch.cat(batches), strict=True)
        drawn = {row.sampler: row.sampler.extend(logits) for row, logits in stepped if row.draws}
        for row, logits in stepped:
            row.token = drawn[row.sampler]
            if row.rates:
                row.sampler.surprisals.append(float(logits.logsumexp(0) - logits[row.token]))

    def _rows_of(self, branch: Branch, sampling: Sampling) -> list[_Row]:
        tokenizer, width = self._loaded.tokenizer, self._loaded.info.width
        ids = encode_lines(tokenizer, branch.lines).ids
        sampler = Sampler(tokenizer, sampling, branch.seed, ids)
        steering = {
            range(len(self._blocks))[layer]: torch.tensor(vector).float().view(width)
            for layer, vector in branch.steering.items()
        }
        for lora in branch.loras:
            self._adapter(lora)
        rates_itself = branch.rated_after == branch.lines and not (steering or branch.loras)
        rows = [_Row(sampler, ids[:-1], ids[-1], steering, branch.loras, True, rates_itself)]
        if branch.rated_after and not rates_itself:
            ids = encode_lines(tokenizer, branch.rated_after).ids
            rows.append(_Row(sampler, ids[:-1], ids[-1], {}, {}, draws=False, rates=True))
        return rows

    def _step(self, texts: Sequence[Text], every_row: Sequence[_Row], part: slice) -> Tensor:
        rows, none = every_row[part], torch.zeros(self._loaded.info.width)
        taps = {
            layer: partial(_steer, torch.stack([row.steering.get(layer, none) for row in rows]))
            for layer in {layer for row in rows for layer in row.steering}
        }
        with ExitStack() as hooks:
            hooks.enter_context(tapped(self._blocks, taps))
            for lora in dict.fromkeys(lora for row in rows for lora in row.loras):
                gate = torch.tensor([[row.loras.get(lora, 0.0)] for row in rows])
                hooks.enter_context(adapted(self._blocks, self._adapter(lora), gate))
            return feed(texts[part], [row.token for row in rows]).float().cpu()

    def _shared(self, adapter: Path | None) -> Adapter:
        return load_adapter(adapter, self._loaded.model) if adapter else {}

    def _load_adapter(self, lora: Lora) -> Adapter:
        adapter = load_adapter(lora.path, self._loaded.model)
        return adapter if lora.scramble is None else scrambled(adapter, lora.scramble)


def _steer(vectors: Tensor, residual: Tensor) -> Tensor:
    return residual + vectors.to(residual)
