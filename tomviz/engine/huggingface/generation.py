"""Continuing branches of scripts, each under its own steering, with many requests in one pass."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import torch
from torch import Tensor

from tomviz.core.direction import Direction
from tomviz.engine.forward import Ids
from tomviz.engine.huggingface.blocks import find_blocks, tapped
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import Adapter, adapted, load_adapter, scrambled
from tomviz.engine.huggingface.prefill import Prefiller, Text, feed, rows_a_pass
from tomviz.engine.huggingface.prompts import encode_branch, encode_lines
from tomviz.engine.huggingface.sampler import Sampler
from tomviz.engine.memory import BatchSizer
from tomviz.engine.protocol import Branch, Drafts, Generate, Lora, Reply, Sampling


@dataclass
class _Row:
    """A row may draw its sampler's tokens, rate them, or both. `token` is the next to be fed.

    Between it and the `context` come any `marked` tokens, each with its own steering.
    """

    sampler: Sampler
    context: Ids
    token: int
    steering: Mapping[int, Tensor]
    loras: Mapping[Lora, float]
    draws: bool
    rates: bool
    marked: Sequence[tuple[int, Mapping[int, Tensor]]] = ()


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
        alike: dict[Direction, list[_Row]] = defaultdict(list)
        for key, (drawing, *rating) in by_key.items():
            alike[distinct[key].prompt_steering].append(drawing)
            for row in rating:
                alike[Direction()].append(row)
        started: dict[Text, _Row] = {}
        for direction, rows in alike.items():
            contexts = [row.context for row in rows]
            kind = (request.adapter, direction) if direction else request.adapter
            steered = self._steered([self._tensors_of(direction)], [])
            to_come = request.sampling.max_tokens + max(len(row.marked) for row in rows)
            with adapted(self._blocks, self._shared(request.adapter)):
                with steered:
                    texts = self._prefiller.start(contexts, to_come, kind)
                self._read_marked(texts, rows)
            started.update(zip(texts, rows, strict=True))
        samplers = [by_key[branch.key][0].sampler for branch in request.branches]
        return Generation(samplers, started, request.adapter)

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

    def _read_marked(self, texts: Sequence[Text], rows: Sequence[_Row]) -> None:
        fed = [
            (text, replace(row, token=token, steering=steering, loras={}))
            for text, row in zip(texts, rows, strict=True)
            for token, steering in row.marked
        ]
        step = partial(self._step, [text for text, _ in fed], [row for _, row in fed])
        list(self._sizer.batches(len(fed), rows_a_pass(texts), step))

    def _marked(self, branch: Branch) -> list[tuple[int, Mapping[int, Tensor]]]:
        """The tokens from the first marked line on, but for the last."""
        if not branch.marks:
            return []
        text = encode_lines(self._loaded.tokenizer, branch.lines)
        lines = zip(text.ids[:-1], text.lines[:-1] - len(branch.lines), strict=True)
        marks = {line: self._tensors_of(mark) for line, mark in branch.marks.items()}
        return [(token, marks.get(line, {})) for token, line in lines if line >= min(marks)]

    def _tensors_of(self, steering: Direction) -> dict[int, Tensor]:
        layers, width = range(len(self._blocks)), self._loaded.info.width
        return {layers[at]: torch.tensor(v).float().view(width) for at, v in steering.items()}

    def _rows_of(self, branch: Branch, sampling: Sampling) -> list[_Row]:
        tokenizer, steering = self._loaded.tokenizer, self._tensors_of(branch.steering)
        ids = branch.ids or encode_branch(tokenizer, branch.lines, branch.is_chat)
        is_turn = branch.is_chat and bool(tokenizer.chat_template)
        sampler = Sampler(self._loaded, sampling, branch.seed, ids, is_turn)
        for lora in branch.loras:
            self._adapter(lora)
        marked = self._marked(branch)
        is_plain, context = not (steering or branch.loras or marked), ids[: -1 - len(marked)]
        rates_itself = branch.rated_after == branch.lines and is_plain
        rows = [_Row(sampler, context, ids[-1], steering, branch.loras, True, rates_itself, marked)]
        if branch.rated_after and not rates_itself:
            ids = encode_branch(tokenizer, branch.rated_after, branch.is_chat)
            rows.append(_Row(sampler, ids[:-1], ids[-1], {}, {}, draws=False, rates=True))
        return rows

    def _step(self, texts: Sequence[Text], every_row: Sequence[_Row], part: slice) -> Tensor:
        rows = every_row[part]
        with self._steered([row.steering for row in rows], [row.loras for row in rows]):
            return feed(texts[part], [row.token for row in rows]).float().cpu()

    @contextmanager
    def _steered(
        self, steerings: Sequence[Mapping[int, Tensor]], loras: Sequence[Mapping[Lora, float]]
    ) -> Iterator[None]:
        """Each has an entry for each row of a pass, or one for all of them."""
        none = torch.zeros(self._loaded.info.width)
        taps = {
            layer: partial(_steer, torch.stack([own.get(layer, none) for own in steerings]))
            for layer in {layer for own in steerings for layer in own}
        }
        with ExitStack() as hooks:
            hooks.enter_context(tapped(self._blocks, taps))
            for lora in dict.fromkeys(lora for own in loras for lora in own):
                gate = torch.tensor([[own.get(lora, 0.0)] for own in loras])
                hooks.enter_context(adapted(self._blocks, self._adapter(lora), gate))
            yield

    def _shared(self, adapter: Path | None) -> Adapter:
        return load_adapter(adapter, self._loaded.model) if adapter else {}

    def _load_adapter(self, lora: Lora) -> Adapter:
        adapter = load_adapter(lora.path, self._loaded.model)
        return adapter if lora.scramble is None else scrambled(adapter, lora.scramble)


def _steer(vectors: Tensor, residual: Tensor) -> Tensor:
    return residual + vectors.to(residual)


class Completer:
    def __init__(self, loaded: Loaded, prefiller: Prefiller, sizer: BatchSizer) -> None:
        self._tokenizer = loaded.tokenizer
        self._prefiller = prefiller
        self._sizer = sizer
        self._stops = loaded.stop_tokens

    @torch.inference_mode()
    def complete(self, prompts: Sequence[Ids], max_tokens: int) -> list[str]:
        """Each prompt's likeliest tokens, up to a control token."""
        texts = self._prefiller.start([ids[:-1] for ids in prompts], max_tokens)
        said: dict[Text, list[int]] = {text: [] for text in texts}
        coming = {text: ids[-1] for text, ids in zip(texts, prompts, strict=True)}
        for _ in range(max_tokens):
            best = partial(_likeliest, list(coming), list(coming.values()))
            batches = self._sizer.batches(len(coming), rows_a_pass(texts), best)
            drawn = zip(coming, (token for batch in batches for token in batch), strict=True)
            coming = {text: token for text, token in drawn if token not in self._stops}
            for text, token in coming.items():
                said[text].append(token)
        return [self._spell(tokens) for tokens in said.values()]

    def _spell(self, tokens: list[int]) -> str:
        """A model with no chat template goes on to a question of its own, after an empty line."""
        text = str(self._tokenizer.decode(tokens)).strip()
        return text if self._tokenizer.chat_template else text.partition("\n\n")[0]


def _likeliest(texts: Sequence[Text], tokens: Sequence[int], rows: slice) -> list[int]:
    return feed(texts[rows], tokens[rows]).argmax(-1).tolist()
