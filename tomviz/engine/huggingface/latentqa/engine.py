"""Answering LatentQA's requests: reading, and training the decoder or a target's adapter."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.latentqa.decoder import MARKS, decoder_for
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import adapted, load_adapter, new_adapter
from tomviz.engine.huggingface.recorder import Recorder
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.latentqa import Answer, DecoderExample, TrainAdapter, TrainDecoder
from tomviz.engine.protocol import Checkpoint, Tokens

_MARK_SIZE = 0.3  # at first, beside an activation's
_MARK_RATE = 10  # times the adapter's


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
