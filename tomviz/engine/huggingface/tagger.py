"""An encoder with a LoRA and a linear head, which tags each word of a text, and its training."""

from collections.abc import Callable, Sequence
from queue import SimpleQueue

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from tomviz.core.model import ModelInfo
from tomviz.engine.hub import fetch
from tomviz.engine.huggingface.lora import Adapter, adapted, load_adapter, new_adapter
from tomviz.engine.huggingface.trainers.descent import Descent
from tomviz.engine.link import Ask, Drop, Tell, portable
from tomviz.engine.protocol import Checkpoint, ModelSpec, Ready, Tag, TrainTags

_HEAD = "head"
_WINDOW, _OVERLAP = 512, 192  # in tokens
_LONGEST_HEADING = 64  # in characters, which leaves a window room for its overlap


class Tagger:
    """It serves a worker's requests in turn, and they are too short to be worth dropping."""

    def __init__(
        self, spec: ModelSpec, inbox: SimpleQueue[Ask | Drop], send: Callable[[object], None]
    ) -> None:
        self._inbox, self._send = inbox, send
        folder, revision = fetch(spec.name, send)
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        dtype = getattr(torch, spec.dtype)
        model = AutoModel.from_pretrained(folder, dtype=dtype, add_pooling_layer=False)
        self._model, self._blocks = model.eval().requires_grad_(False), model.encoder.layer
        shape = model.config.num_hidden_layers, model.config.hidden_size
        self.ready = Ready(ModelInfo(spec.name, revision, spec.dtype, *shape), "cpu", 0, _WINDOW)

    def serve(self) -> None:
        if isinstance(ask := self._inbox.get(), Ask):
            try:
                self._send(Tell(ask.id, self._answer(ask.request)))
            except Exception as error:
                self._send(Tell(ask.id, portable(error)))

    def _answer(self, request: object) -> np.ndarray | Checkpoint:
        if isinstance(request, TrainTags):
            return self._train(request)
        assert isinstance(request, Tag) and request.adapter
        with torch.inference_mode():
            return self._scores(request, load_adapter(request.adapter, self._model)).numpy()

    def _scores(self, request: Tag, adapter: Adapter) -> Tensor:
        """A long text is read in windows, and a word in the first window that has it."""
        windows = self._tokenizer(
            request.heading[:_LONGEST_HEADING],
            request.text,
            truncation="only_second",
            max_length=_WINDOW,
            stride=_OVERLAP,
            return_overflowing_tokens=True,
        ).encodings
        with adapted(self._blocks, adapter):
            states = [self._model(torch.tensor([own.ids]))[0][0] for own in windows]
        spans = (
            span for own in windows for span in zip(own.offsets, own.sequence_ids, strict=True)
        )
        ends = [end * (part == 1) for (_, end), part in spans]
        first = np.searchsorted(np.maximum.accumulate(ends), request.starts, "right")
        return nn.functional.linear(torch.cat(states)[first].float(), adapter[_HEAD].float())

    def _train(self, request: TrainTags) -> Checkpoint:
        plan, layers = request.schedule, range(len(self._blocks))
        weights = new_adapter(self._blocks, layers, plan.rank, plan.seed)
        weights[_HEAD] = torch.zeros(sum(request.options), self.ready.model.width)
        descent = Descent([(weights, plan.rate)], request.state, self._model.device)

        def loss_at(step: int) -> Tensor:
            texts, labels = zip(*request.batches[step - request.steps.start], strict=True)
            scores = torch.cat([self._scores(text, descent.weights) for text in texts])
            return _loss(scores, torch.from_numpy(np.concatenate(labels)), request.options)

        losses = descent.run(request.steps, plan.steps, loss_at)
        return Checkpoint(descent.state, losses, descent.arrays)


def _loss(scores: Tensor, labels: Tensor, options: Sequence[int]) -> Tensor:
    choices = zip(scores.split(list(options), 1), labels.T, strict=True)
    losses = (
        nn.functional.cross_entropy(*own, ignore_index=-1, reduction="sum") for own in choices
    )
    return torch.stack(list(losses)).sum() / len(scores)
