"""From contrast pairs to a concept, with its layer and strength chosen on held-out pairs."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd

from tomviz.concepts.activations import Pooling, read_pooled
from tomviz.concepts.collection import MAX_NAME, checked_name, place_for, renamed
from tomviz.concepts.pairs import Contrast, Contrasts
from tomviz.concepts.result import BIAS, PROBE, Concept, ConceptManifest, Fitting
from tomviz.concepts.steering import Encoded, dose_response, likelihoods, sample_replies
from tomviz.core import probe
from tomviz.core.direction import Direction
from tomviz.core.model import ModelInfo
from tomviz.core.sites import EVERY
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec, TrainVector
from tomviz.engine.run import flags, running
from tomviz.engine.supervisor import Worker
from tomviz.store.files import DamagedError
from tomviz.store.jobs import HopelessError, Resumable
from tomviz.store.progress import Progress, Watch

_DEPTHS = (3 / 8, 1 / 2, 5 / 8)
_SCALES = (0.5, 1, 1.5, 2, 3)
_TOLERANCE = 0.1  # in nats a token
_SPLITS = ("test", "fit", "choose", "fit", "test", "fit")  # which the shuffled pairs take in turn
_MOST_CHOOSING, _MOST_TESTING = 8, 40
_FEWEST_STEPS, _MOST_STEPS = 20, 200
_FOLDS = 4
_RULES = 1  # raise it when a change here changes what some pairs give


class Method(StrEnum):
    MEAN = "mean"
    PCA = "pca"
    LIKELIHOOD = "likelihood"


@dataclass(frozen=True)
class ConceptRequest(Resumable):
    """`source` is what a command would call the pairs."""

    kind = Concept.kind

    name: str
    model: ModelSpec
    contrasts: Contrasts
    source: str = "pairs.csv"
    method: Method = Method.LIKELIHOOD
    tokens: Pooling = Pooling.MEAN

    @property
    def command(self) -> str:
        settings = {"name": self.name, "method": self.method, "tokens": self.tokens}
        options = flags(self.model, **settings, positive=self.contrasts.positive)
        return shlex.join(["tomviz", "concept", self.source, *options])

    def folder(self, model: ModelInfo) -> Path:
        """Where its concept is kept."""
        name, pairs = checked_name(self.name), list(map(asdict, self.contrasts.pairs))
        return place_for(name, model, (name, pairs, self.method, self.tokens, _RULES))


def name_for(contrasts: Contrasts, source: str | Path) -> str:
    """What a concept is called if nobody says: as its pairs' header has it, or else their file."""
    return (contrasts.name or Path(source).stem)[:MAX_NAME]


def run_fit(request: ConceptRequest, worker: Worker) -> Concept:
    """As a job, which any page can watch or cancel."""
    with running(request, worker) as run:
        return fit_concept(run.client, request, run.report)


def fit_concept(client: Client, request: ConceptRequest, watch: Watch = lambda _: None) -> Concept:
    """It is kept among the results, where the same request finds it again, unless it is damaged."""
    model, name, pairs = client.ready.model, checked_name(request.name), request.contrasts.pairs
    folder = request.folder(model)
    with suppress(DamagedError):
        return renamed(Concept.load(folder), name)  # which makes it the latest of that name

    activations, encoded = _read(client, request, watch), [Encoded.of(client, own) for own in pairs]
    splits = _splits(len(pairs))
    fit, choose, test = (np.flatnonzero(splits == own) for own in ("fit", "choose", "test"))

    def vector_from(some: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        sides = activations[some, :, layer]
        if request.method is not Method.LIKELIHOOD:
            return (principal_direction if request.method is Method.PCA else mean_difference)(sides)
        start = mean_difference(sides) if start is None else start
        return trained(client, layer, start, [encoded[at] for at in some])

    watch(Progress("Choosing the layer and the strength", 0.3))
    choosing = [encoded[at] for at in choose[:_MOST_CHOOSING]]
    layers = sorted({int(depth * model.n_layers) for depth in _DEPTHS})
    by_layer = [Direction({at: mean_difference(activations[fit, :, at])}) for at in layers]
    (layer,) = _strongest(client, choosing, by_layer)
    if not (vector := vector_from(fit)).any():
        raise HopelessError("The two sides of these pairs cancel out, so they describe no concept.")
    direction = _strongest(
        client, choosing, [scale * Direction({layer: vector}) for scale in _SCALES]
    )

    watch(Progress("Testing it on held-out pairs", 0.55))
    tested, shown = [pairs[at] for at in test[:_MOST_TESTING]], [pairs[at] for at in fit]
    doses = dose_response(client, direction, tested, shown)
    watch(Progress("Generating replies", 0.7))
    replies = sample_replies(client, direction, tested, shown)

    watch(Progress("Fitting it on all the pairs", 0.85))
    final = vector_from(np.arange(len(pairs)), vector)
    final = final * np.linalg.norm(direction[layer]) / np.linalg.norm(final)
    scale = np.linalg.norm(final) / np.linalg.norm(mean_difference(activations[:, :, layer]))
    probe_layer = best_layer(activations[splits != "test"])
    reader = fit_at(activations, probe_layer)
    notes = request.contrasts.notes
    fitting = Fitting(request.method, request.tokens, layer, float(scale), probe_layer, notes)
    vectors = {str(layer): final, PROBE: reader.weights, BIAS: np.array([reader.bias])}
    return Concept(
        folder,
        ConceptManifest(model, request.command, name, fitting),
        pd.DataFrame(map(asdict, pairs)).assign(split=splits.tolist()),
        accuracies(pairs, activations),
        doses.assign(pair=test[doses["pair"]]),
        replies,
    ).save(vectors={key: own.astype(np.float32) for key, own in vectors.items()})


def _read(client: Client, request: ConceptRequest, watch: Watch) -> np.ndarray:
    """[pairs, 2, layers, width]"""
    pairs, found = request.contrasts.pairs, []
    for done, pair in enumerate(pairs):
        watch(Progress("Reading the pairs", 0.3 * done / len(pairs)))
        texts = (pair.positive, pair.negative)
        found.append(
            [read_pooled(client, own, pair.prompt, EVERY, request.tokens) for own in texts]
        )
    return np.array(found)


def _splits(count: int) -> np.ndarray:
    return np.resize(_SPLITS, count)[np.random.default_rng(0).permutation(count)]


def _strongest(
    client: Client, pairs: Sequence[Encoded], directions: Sequence[Direction]
) -> Direction:
    """Of those under which the positive texts are about likeliest, the one that favours them most.

    A push that makes even the wanted texts less likely is costing fluency.
    """
    positive, negative = np.mean([likelihoods(client, own, directions) for own in pairs], axis=0).T
    is_fluent = positive >= positive.max() - _TOLERANCE
    return directions[int(np.where(is_fluent, positive - negative, -np.inf).argmax())]


def mean_difference(sides: np.ndarray) -> np.ndarray:
    """From [pairs, 2, width], with the positive text first."""
    return (sides[:, 0] - sides[:, 1]).mean(0)


def principal_direction(sides: np.ndarray) -> np.ndarray:
    """The first component once each pair is centred, times the mean difference along it."""
    direction = np.linalg.svd(sides[:, 0] - sides[:, 1], full_matrices=False)[2][0]
    return direction * (direction @ mean_difference(sides))


def trained(client: Client, layer: int, start: np.ndarray, pairs: Sequence[Encoded]) -> np.ndarray:
    """After a pass over the pairs, or more if they are few."""
    count = min(max(len(pairs), _FEWEST_STEPS), _MOST_STEPS)
    order = np.resize(np.random.default_rng(0).permutation(len(pairs)), count).tolist()
    steps = tuple((pairs[at].prompt, pairs[at].positive, pairs[at].negative) for at in order)
    return client.call(TrainVector(layer, start, steps))


def fit_at(activations: np.ndarray, layer: int) -> probe.Probe:
    """A mass-mean probe of [pairs, 2, layers, width], with the positive text first."""
    x, labels, _ = _examples(activations)
    return probe.mass_mean(x[:, layer], labels)


def best_layer(activations: np.ndarray) -> int:
    """By the log-loss on held-out pairs."""
    x, labels, folds = _examples(activations)
    scores = [probe.held_out(probe.mass_mean, own, labels, folds) for own in x.swapaxes(0, 1)]
    return int(np.logaddexp(0, np.where(labels, -1, 1) * scores).mean(1).argmin())


def accuracies(pairs: Sequence[Contrast], activations: np.ndarray) -> pd.DataFrame:
    """A row for each layer and method. Shuffling swaps the two labels of half the pairs."""
    x, labels, folds = _examples(activations)
    is_swapped = np.random.default_rng(0).permutation(len(pairs)).repeat(2) % 2 == 1
    counts = probe.word_counts([text for pair in pairs for text in (pair.positive, pair.negative)])
    words = probe.guesses(probe.mass_mean, counts, labels, folds)
    table = probe.accuracies(probe.mass_mean, x, labels, folds, None, labels ^ is_swapped, words)
    return table.drop(columns="target")


def _examples(activations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each text's activations, label and fold. A pair stays together."""
    texts = np.arange(2 * len(activations))
    return activations.reshape(-1, *activations.shape[2:]), texts % 2 == 0, texts // 2 % _FOLDS
