"""The features of many dialogues, captured once and kept in a job's folder until it ends."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.features import Features, Layers, features_of
from tomviz.store.jobs import Job
from tomviz.store.progress import Meter

_DIALOGUES_A_PIECE = 24


class Captures:
    """Only one layer's features need be in memory at a time."""

    def __init__(
        self, job: Job, client: Client, dialogues: Sequence[Dialogue], layers: Iterable[int]
    ) -> None:
        self._job, self._client, self._layers = job, client, sorted(set(layers))
        starts = range(0, len(dialogues), _DIALOGUES_A_PIECE)
        self._pieces = [dialogues[start : start + _DIALOGUES_A_PIECE] for start in starts]

    def take(self, meter: Meter) -> None:
        """Capture whatever isn't saved yet, advancing `meter` by each dialogue's `cost`."""
        for piece in self._pieces:
            if self._job.saved(self._key(piece, self._layers[-1])) is None:
                self._capture(piece, meter)
            else:
                meter.advance("Reading dialogues", cost(piece))

    def of(self, layers: Iterable[int]) -> list[Layers]:
        """For each dialogue."""
        return list(zip(*map(self.at, layers), strict=True))

    def at(self, layer: int) -> list[Features]:
        found = []
        for piece in self._pieces:
            if (arrays := self._job.saved(self._key(piece, layer))) is None:
                self._capture(piece, Meter(lambda _: None))
                arrays = self._job.saved(self._key(piece, layer))
            if arrays is None:
                raise TomvizError("The job's saved work was removed as it ran. Start it again.")
            found += [
                Features(*(arrays[f"{d.id}.{name}"] for name in Features.__dataclass_fields__))
                for d in piece
            ]
        return found

    def _capture(self, piece: Sequence[Dialogue], meter: Meter) -> None:
        arrays: dict[int, dict[str, np.ndarray]] = {layer: {} for layer in self._layers}
        read = self._client.map(partial(features_of, self._client, layers=self._layers), piece)
        for dialogue, taken in zip(piece, read, strict=True):
            for layer, features in zip(self._layers, taken, strict=True):
                arrays[layer] |= {f"{dialogue.id}.{k}": v for k, v in vars(features).items()}
            meter.advance("Reading dialogues", cost([dialogue]))
        for layer in self._layers:
            self._job.save(self._key(piece, layer), arrays[layer])

    def _key(self, piece: Sequence[Dialogue], layer: int) -> object:
        return self._client.ready.model.revision, [d.checksum for d in piece], layer


def cost(dialogues: Iterable[Dialogue]) -> int:
    """Work in characters, which is near enough to tokens for telling the time left."""
    return sum(len(turn.text) + 8 for dialogue in dialogues for turn in dialogue.turns)


def layer_at(model: ModelInfo, sixteenths: int) -> int:
    """The block whose output is that far up the model."""
    return max(round(model.n_layers * sixteenths / 16) - 1, 0)
