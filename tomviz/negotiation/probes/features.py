"""Pooling a dialogue's activations into what the probes read. Nothing looks past its own turn."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tomviz.core.model import ModelInfo
from tomviz.core.probe import Probe, ridge_by_folds
from tomviz.engine.client import Client
from tomviz.engine.protocol import Traced
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.store.jobs import Job
from tomviz.store.progress import Meter

_FOLDS = 5
_DIALOGUES_A_PIECE = 24
_CLAUSE_END = re.compile(r"[.!?,;]|$")


@dataclass(frozen=True)
class Features:
    """One layer's view of a dialogue.

    turns: [turns, 3 × width], the mean, maximum and minimum over each turn's tokens.
    mentions: [mentions, 2 × width], at the name itself and over the rest of its clause.
    last: [turns, width], each turn's last token, as the paper takes it.
    """

    turns: np.ndarray
    mentions: np.ndarray
    last: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return self.turns[:, : self.turns.shape[1] // 3]

    def then(self, later: "Features") -> "Features":
        return Features(*(np.vstack([own, getattr(later, n)]) for n, own in vars(self).items()))


Layers = Sequence[Features]
"""One dialogue at each of the layers that the probes read."""


def features_of(
    client: Client, dialogue: Dialogue, layers: Sequence[int], growing: bool = False
) -> Layers:
    """A `growing` dialogue will be read again with more turns, and then pay for those alone.

    One that is longer than the model's context is read in halves, each without the other.
    """
    lines, middle = dialogue.scenario.script(dialogue.turns), len(dialogue.turns) // 2
    if not middle or _fits(client, lines):
        return pool(dialogue, client.trace(lines, layers, growing))
    halves = (dialogue.turns[:middle], dialogue.turns[middle:])
    first, second = (features_of(client, replace(dialogue, turns=own), layers) for own in halves)
    return [one.then(other) for one, other in zip(first, second, strict=True)]


def _fits(client: Client, lines: Sequence[str]) -> bool:
    """A token is at least a byte, so only a long script needs counting."""
    limit = client.ready.max_tokens
    return len("".join(lines).encode()) < limit or len(client.tokenise(lines).lines) <= limit


def folds_of(dialogues: Sequence[Dialogue], rows: Iterable[int]) -> np.ndarray:
    """A fold for each row, given how many rows each dialogue has."""
    return np.repeat([zlib.crc32(d.id.encode()) % _FOLDS for d in dialogues], list(rows))


def fit_layers(
    dialogues: Sequence[Dialogue], features: Iterable[Sequence[np.ndarray]], targets: np.ndarray
) -> tuple[Probe, list[np.ndarray]]:
    """The mean of a probe on each layer, which validates better than the best one.

    `features` has each dialogue's rows at each layer, and the probe reads the layers side by side.
    With it come each dialogue's held-out scores.
    """
    layers = list(zip(*features, strict=True))
    counts = [len(rows) for rows in layers[0]]
    folds = folds_of(dialogues, counts)
    fits = [ridge_by_folds(np.vstack(rows), targets, folds) for rows in layers]
    probes, scores = zip(*fits, strict=True)
    weights = np.vstack([probe.weights for probe in probes]) / len(probes)
    mean = Probe(weights, np.mean([probe.bias for probe in probes], axis=0))
    return mean, np.split(np.mean(scores, axis=0), np.cumsum(counts)[:-1])


def pool(dialogue: Dialogue, traced: Traced) -> list[Features]:
    """Tokens are scaled to one length first, since a few are enormous and would drown the rest."""
    unit = traced.residuals / np.linalg.norm(traced.residuals, axis=-1, keepdims=True)
    spoken, ends = [], []
    for line, turn in enumerate(dialogue.turns, start=1):
        in_text = traced.tokens.ends - len(dialogue.scenario.line_start(turn.speaker)) - 1
        spoken.append(np.flatnonzero((traced.tokens.lines == line) & (in_text >= 0)))
        ends.append(in_text[spoken[-1]])
    turns = [
        np.hstack([own.mean(1), own.max(1), own.min(1)]) for own in (unit[:, at] for at in spoken)
    ]
    found = dialogue.mentions
    mentions = np.zeros((len(unit), len(found), 2 * unit.shape[-1]), np.float32)
    for i, mention in enumerate(found):
        text = dialogue.turns[mention.turn].text
        clause_end = next(_CLAUSE_END.finditer(text, mention.end)).end()
        following = [later.end - 1 for later in found[i + 1 :][:1] if later.turn == mention.turn]
        name, stop = np.searchsorted(
            ends[mention.turn], [mention.end, min([clause_end, *following])]
        )
        tokens = spoken[mention.turn]
        clause = tokens[min(name + 1, len(tokens) - 1) : max(stop, name + 1) + 1]
        mentions[:, i] = np.hstack([unit[:, tokens[name]], unit[:, clause].mean(1)])
    last = traced.residuals[:, [tokens[-1] for tokens in spoken]]
    return [Features(*layer) for layer in zip(np.stack(turns, 1), mentions, last, strict=True)]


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
