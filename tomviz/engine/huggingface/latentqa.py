"""LatentQA in the worker: the decoder's pass, and training a decoder or an adapter through it.

One row of tokens holds a text's placeholders, and many questions after them. Every question sees
the placeholders of its own lines and nothing of the other questions, at the positions that it would
have if it were asked alone. So one pass serves them all.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DynamicCache

from tomviz.engine.huggingface.blocks import find_blocks, recording, skipped, tapped
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import Adapter, adapted, load_adapter, new_adapter
from tomviz.engine.huggingface.masks import masks_of, require_masks
from tomviz.engine.huggingface.recorder import Recorder
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.latentqa import Answer, DecoderExample, TrainAdapter, TrainDecoder
from tomviz.engine.protocol import Checkpoint, Tokens

MARKS = "marks"
"""Among a decoder's weights: [2, width], added to each activation to say whose turn it is from."""
_TOKENS_A_PLACEHOLDER = 4  # of a light decoder. The stored ones were trained with it.
_Caches = defaultdict[str, DynamicCache | None]
"""The keys and values so far of each of a decoder's passes, by name."""
_MARK_SIZE = 0.3  # at first, beside an activation's
_MARK_RATE = 10  # times the adapter's


@dataclass
class Layout:
    """Each token's id and position, its query's number or -1, and how many placeholders it sees."""

    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    seen: list[int] = field(default_factory=list)

    @classmethod
    def of_placeholders(cls, ids: Sequence[int]) -> Self:
        count = range(len(ids))
        return cls(list(ids), list(count), [-1] * len(ids), [n + 1 for n in count])

    def append(self, owner: int, seen: int, ids: Sequence[int]) -> int:
        """Add to a query, and return the row of its last token."""
        start = seen + self.owners.count(owner)
        self.ids += ids
        self.positions += range(start, start + len(ids))
        self.owners += [owner] * len(ids)
        self.seen += [seen] * len(ids)
        return len(self.ids) - 1

    def visible(self, first_row: int) -> Tensor:
        """[rows from `first_row` on, all rows]"""
        rows, owners, seen = torch.arange(len(self.ids)), *torch.tensor([self.owners, self.seen])
        own = (owners[first_row:, None] == owners) & (rows[first_row:, None] >= rows)
        return own | (rows < seen[first_row:, None])

    def without_placeholders(self) -> Self:
        """The questions alone, after the first token."""
        rows = [row for row, owner in enumerate(self.owners) if owner >= 0 or not row]
        columns = (self.ids, self.positions, self.owners)
        ids, positions, owners = ([own[row] for row in rows] for own in columns)
        return type(self)(ids, positions, owners, [1] * len(rows))


class Decoder:
    """The target's own model under other adapter weights, so that the two share their memory."""

    def __init__(self, loaded: Loaded, weights: Adapter) -> None:
        self._model = loaded.model
        self._tokenizer, self._stops = loaded.tokenizer, loaded.stop_tokens
        self._blocks = find_blocks(loaded.model)
        self._weights = weights

    def loss(self, example: DecoderExample, text: Tokens, residuals: Tensor | None) -> Tensor:
        """Cross-entropy of the answers' tokens alone. `residuals` is [tokens, width]."""
        layout, seen, patch = self._start(example, text, residuals)
        rows: list[int] = []
        targets: list[int] = []
        for owner, query in enumerate(example.queries):
            answer = self._encode(query.answer)
            last = layout.append(owner, seen[owner], self._encode(query.question) + answer[:-1])
            rows += range(last + 1 - len(answer), last + 1)
            targets += answer
        logits = self._read(example, layout, patch, rows, 0, defaultdict(lambda: None))
        return nn.functional.cross_entropy(logits.float(), torch.tensor(targets).to(logits.device))

    @torch.inference_mode()
    def answer(
        self, example: DecoderExample, text: Tokens, residuals: Tensor | None, max_tokens: int
    ) -> list[str]:
        layout, seen, patch = self._start(example, text, residuals)
        said: list[list[int]] = [[] for _ in example.queries]
        coming = {
            owner: self._encode(query.question) for owner, query in enumerate(example.queries)
        }
        caches, done = _Caches(DynamicCache), 0
        for _ in range(max_tokens):
            rows = [layout.append(owner, seen[owner], ids) - done for owner, ids in coming.items()]
            logits = self._read(example, layout, patch, rows, done, caches)
            patch, done = None, len(layout.ids)
            for owner, token in zip(coming, logits.argmax(-1).tolist(), strict=True):
                said[owner].append(token)
            coming = {owner: said[owner][-1:] for owner in coming if not self._ends(said[owner])}
            if not coming:
                break
        spelt = self._tokenizer.batch_decode(said, skip_special_tokens=True)
        return [answer.partition("\n")[0].strip() for answer in spelt]

    def _start(
        self, example: DecoderExample, text: Tokens, residuals: Tensor | None
    ) -> tuple[Layout, list[int], Tensor | None]:
        """The placeholders, how many each query sees, and what is written at all but the first.

        The first token stays itself: its activation is enormous, and attention rests on it.
        """
        ids, lines, patch = list(text.ids), text.lines, None
        if residuals is not None:
            marks = self._weights[MARKS]
            taken, lines = self._taken(residuals[1:].to(marks.device, torch.float32), lines[1:])
            speakers = torch.tensor(example.speakers)[lines]
            # In units of the activation itself, so that the same marks suit every layer.
            size = taken.detach().square().mean(-1, keepdim=True).sqrt()
            patch = taken + size * marks[speakers] * (speakers >= 0)[:, None].to(size)
            ids, lines = ids[:1] + self._encode("?")[-1:] * len(patch), np.insert(lines, 0, 0)
        seen = np.searchsorted(lines, [query.lines for query in example.queries]).tolist()
        return Layout.of_placeholders(ids), seen, patch

    def _taken(self, residuals: Tensor, lines: np.ndarray) -> tuple[Tensor, np.ndarray]:
        """An activation for each placeholder, and the line that it is from."""
        return residuals, lines

    def _read(
        self,
        example: DecoderExample,
        layout: Layout,
        patch: Tensor | None,
        rows: list[int],
        done: int,
        caches: _Caches,
    ) -> Tensor:
        """Logits at `rows` of the layout's tokens after the first `done`."""

        def write(residual: Tensor) -> Tensor | None:
            if patch is None:
                return None
            kept = residual[:, :1], residual[:, 1 + len(patch) :]
            return torch.cat([kept[0], patch[None].to(residual), kept[1]], dim=1)

        with adapted(self._blocks, self._weights), tapped(self._blocks, {0: write}):
            return self._pass(layout, done, caches["whole"], logits_to_keep=torch.tensor(rows))

    def _pass(self, layout: Layout, done: int, cache: DynamicCache | None, **keep: Any) -> Tensor:
        model = self._model
        ids, positions = torch.tensor([layout.ids, layout.positions]).to(model.device)[:, done:]
        return model(
            ids[None],
            position_ids=positions[None],
            attention_mask=masks_of(model, ~layout.visible(done), layout.positions),
            cache=cache,
            use_cache=cache is not None,
            **keep,
        ).logits[0]

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def _ends(self, said: list[int]) -> bool:
        special = said[-1] in self._stops
        return special or "\n" in self._tokenizer.decode(said[-1:])


class LightDecoder(Decoder):
    """Takes the mean of a few tokens' activations, and puts it back at the block that it is from.

    Up to that block the questions run alone and untrained, which saves most of the work.
    """

    def _taken(self, residuals: Tensor, lines: np.ndarray) -> tuple[Tensor, np.ndarray]:
        place_in_line = np.arange(len(lines)) - np.searchsorted(lines, lines)
        starts = np.flatnonzero(place_in_line % _TOKENS_A_PLACEHOLDER == 0)
        runs = residuals.tensor_split(starts[1:].tolist())
        return torch.stack([run.mean(0) for run in runs]), lines[starts]

    def _read(
        self,
        example: DecoderExample,
        layout: Layout,
        patch: Tensor | None,
        rows: list[int],
        done: int,
        caches: _Caches,
    ) -> Tensor:
        layer, questions = example.layer, layout.without_placeholders()
        assert layer is not None
        left_out = len(layout.ids) - len(questions.ids)
        with torch.no_grad(), recording(self._blocks, [layer]) as found:
            self._pass(questions, max(done - left_out, 0), caches["below"])
        below = found[layer]
        entering = below if patch is None else torch.cat([below[:1], patch.to(below), below[1:]])
        with (
            adapted(self._blocks, self._weights),
            skipped(self._model, layer),
            tapped(self._blocks, {layer: lambda _: entering[None]}),
        ):
            return self._pass(layout, done, caches["above"], logits_to_keep=torch.tensor(rows))


def decoder_for(loaded: Loaded, weights: Adapter) -> Decoder:
    """A light decoder's LoRA leaves the first block alone."""
    require_masks(loaded, "LatentQA")
    is_whole = any(name.startswith("0.") for name in weights)
    return (Decoder if is_whole else LightDecoder)(loaded, weights)


class LatentEngine:
    def __init__(
        self, loaded: Loaded, recorder: Recorder, tokenise: Callable[[Sequence[str]], Tokens]
    ) -> None:
        self._loaded = loaded
        self._blocks = find_blocks(loaded.model)
        self._recorder = recorder
        self._tokenise = tokenise

    def answer(self, request: Answer) -> list[str]:
        example, text = request.example, self._tokenise(request.example.lines)
        decoder = decoder_for(self._loaded, load_adapter(request.decoder, self._loaded.model))
        return decoder.answer(example, text, self._activations(example, text), request.max_tokens)

    def train_decoder(self, request: TrainDecoder) -> Checkpoint:
        schedule, draws = request.schedule, torch.Generator().manual_seed(request.schedule.seed)
        layer = request.examples[0].layer
        blocks = range(layer + 1 if request.light and layer is not None else 0, len(self._blocks))
        adapter = new_adapter(self._blocks, blocks, schedule.rank, schedule.seed)
        marks = {MARKS: _MARK_SIZE * torch.randn(2, self._loaded.info.width, generator=draws)}
        groups = [(adapter, schedule.rate)]
        if layer is not None:
            groups.append((marks, _MARK_RATE * schedule.rate))
        for name, weight in (request.start or {}).items():
            (marks if name == MARKS else adapter)[name] = torch.tensor(weight).float()
        descent = Descent(groups, request.state, self._loaded.model.device)
        decoder = decoder_for(self._loaded, descent.weights)

        def loss(example: DecoderExample, text: Tokens) -> Tensor:
            return decoder.loss(example, text, self._activations(example, text))

        return self._trained(descent, request, loss)

    def train_adapter(self, request: TrainAdapter) -> Checkpoint:
        schedule, layer = request.schedule, request.examples[0].layer
        assert layer is not None
        fresh = new_adapter(self._blocks, range(layer + 1), schedule.rank, schedule.seed)
        descent = Descent([(fresh, schedule.rate)], request.state, self._loaded.model.device)
        decoder = decoder_for(self._loaded, load_adapter(request.decoder, self._loaded.model))

        def loss(example: DecoderExample, text: Tokens) -> Tensor:
            spoken = torch.tensor((text.lines == text.lines[-1]) & (text.ends >= request.unspoken))
            with adapted(self._blocks, descent.weights, spoken[:, None]):
                residuals = self._recorder.record(text.ids, [layer])[0]
            answering = decoder.loss(example, text, residuals)
            drift = _drift(residuals[spoken], self._plain(text, layer)[spoken])
            return answering + request.restraint * drift.to(answering)

        return self._trained(descent, request, loss)

    def _trained(
        self,
        descent: Descent,
        request: TrainDecoder | TrainAdapter,
        loss: Callable[[DecoderExample, Tokens], Tensor],
    ) -> Checkpoint:
        def loss_at(step: int) -> Tensor:
            example = request.examples[step]
            return loss(example, self._tokenise(example.lines))

        losses = descent.run(request.steps, len(request.examples), loss_at)
        return Checkpoint(descent.state, losses, descent.arrays)

    def _activations(self, example: DecoderExample, text: Tokens) -> Tensor | None:
        return None if example.layer is None else self._plain(text, example.layer)

    def _plain(self, text: Tokens, layer: int) -> Tensor:
        return torch.from_numpy(self._recorder.cached(text.ids, [layer])[0])


def _drift(moved: Tensor, plain: Tensor) -> Tensor:
    plain = plain.to(moved.device)
    return ((moved - plain).square().sum(-1) / plain.square().sum(-1)).mean()
