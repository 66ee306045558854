"""Pooling a dialogue's activations into what the probes read. Nothing looks past its own turn."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tomviz.core.probe import Probe, ridge_by_folds
from tomviz.engine.client import Client
from tomviz.engine.protocol import Traced
from tomviz.negotiation.dialogues.dialogue import Dialogue

_FOLDS = 5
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
