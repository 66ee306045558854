"""From contrast pairs to a concept, with its layer and strength chosen on the replies it brings."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from tomviz.concepts import picture
from tomviz.concepts.activations import Pooling, read_pooled
from tomviz.concepts.collection import MAX_NAME, checked_name, place_for, renamed
from tomviz.concepts.lessons import lessons
from tomviz.concepts.pairs import Contrast, Contrasts
from tomviz.concepts.result import (
    BIAS,
    PROBE,
    USER_BIAS,
    USER_PROBE,
    Concept,
    ConceptManifest,
    Fitting,
)
from tomviz.concepts.steering import dose_response
from tomviz.concepts.trials import Jury, Question, rated_replies, trials, usual_questions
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

_DEPTHS = (7 / 16, 9 / 16)
_FIRST_SCALES, _SCALES = (0.8, 1.2), (0.55, 0.7, 0.85, 1.0)
_UNTRAINED = 3  # how much further a mean difference must be scaled than a trained vector
_SPLITS = ("test", "fit", "fit")  # which the shuffled pairs take in turn
_MOST_TESTING, _MOST_SHOWN = 40, 24
_FIRST_STEPS, _FEWEST_STEPS, _MOST_STEPS = 12, 30, 200
_FOLDS = 4
_RULES = 2  # raise it when a change here changes what some pairs give


class Method(StrEnum):
    MEAN = "mean"
    PCA = "pca"
    LIKELIHOOD = "likelihood"


@dataclass(frozen=True)
class ConceptRequest(Resumable):
    """`source` is what a command would call the pairs. It is tried on any `prompts`."""

    kind = Concept.kind

    name: str
    model: ModelSpec
    contrasts: Contrasts
    source: str = "pairs.csv"
    method: Method = Method.LIKELIHOOD
    tokens: Pooling = Pooling.MEAN
    layer: int | None = None
    greedy: bool = False
    prompts: tuple[Question, ...] = ()

    @property
    def command(self) -> str:
        settings = {"name": self.name, "method": self.method, "tokens": self.tokens}
        options = flags(self.model, **settings, positive=self.contrasts.positive, layer=self.layer)
        options += ["--greedy"] * self.greedy
        for own in self.prompts:
            options += ["--prompt", f"{own.text} | {', '.join(own.keys)}".removesuffix(" | ")]
        return shlex.join(["tomviz", "concept", self.source, *options])

    def folder(self, model: ModelInfo) -> Path:
        """Where its concept is kept."""
        name, pairs = checked_name(self.name), list(map(asdict, self.contrasts.pairs))
        trying = self.layer, self.greedy, list(map(asdict, self.prompts))
        return place_for(name, model, (name, pairs, self.method, self.tokens, trying, _RULES))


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

    layers = sorted({int(depth * model.n_layers) for depth in _DEPTHS})
    if request.layer is not None:
        if request.layer not in range(model.n_layers):
            raise HopelessError(f"The layer must be from 0 to {model.n_layers - 1}.")
        layers = [request.layer]
    activations, splits = _read(client, request, watch), _splits(len(pairs))
    fit, test = (np.flatnonzero(splits == own) for own in ("fit", "test"))
    probe_layer, is_trained = best_layer(activations[fit]), request.method is Method.LIKELIHOOD

    def jury_of(some: np.ndarray) -> Jury:
        jury = Jury(client, fit_at(activations[some], probe_layer), probe_layer, request.greedy)
        return jury.set_by([pairs[at] for at in some[:_MOST_SHOWN]])

    def vector_from(some: np.ndarray, layer: int, start: Direction | None = None) -> Direction:
        sides = activations[some, :, layer]
        vector = (principal_direction if request.method is Method.PCA else mean_difference)(sides)
        if not vector.any():
            raise HopelessError("The two sides of these pairs cancel out, so they show no concept.")
        if not is_trained:
            return _UNTRAINED * Direction({layer: vector})
        steps = min(max(len(pairs), _FEWEST_STEPS), _MOST_STEPS) if start else _FIRST_STEPS
        return trained(client, start or Direction({layer: vector}), [pairs[n] for n in some], steps)

    watch(Progress("Choosing the layer, on replies", 0.1))
    firsts = {layer: vector_from(fit, layer) for layer in layers}
    tested = jury_of(fit).best([scale * own for own in firsts.values() for scale in _FIRST_SCALES])
    (layer,), shown = tested, [pairs[at] for at in fit]
    doses = dose_response(client, tested, [pairs[at] for at in test[:_MOST_TESTING]], shown)

    watch(Progress("Training on all the pairs, and choosing the strength", 0.4))
    every = np.arange(len(pairs))
    jury, whole = jury_of(every), vector_from(every, layer, firsts[layer])
    direction = jury.best([scale * whole for scale in _SCALES])

    watch(Progress("Trying it on other questions", 0.7))
    asked = jury, request.prompts or usual_questions("testing"), direction, shown
    replies, tried = rated_replies(*asked), trials(*asked)

    watch(Progress("Learning to read it in a user", 0.9))
    talks, user_layer = picture.conversations_for(name, pairs), picture.layer_for(client)
    user = picture.fit_reader(picture.read_histories(client, talks.turns, user_layer), talks.labels)
    length, usual = map(
        np.linalg.norm, (direction[layer], mean_difference(activations[:, :, layer]))
    )
    settings = request.method, request.tokens, layer, float(length / usual), probe_layer
    vectors = {str(layer): direction[layer], PROBE: jury.probe.weights, BIAS: [jury.probe.bias]}
    vectors |= {USER_PROBE: user.weights, USER_BIAS: [user.bias]}
    return Concept(
        folder,
        ConceptManifest(
            model, request.command, name, Fitting(*settings, request.contrasts.notes, user_layer)
        ),
        pd.DataFrame(map(asdict, pairs)).assign(split=splits.tolist()),
        accuracies(pairs, activations),
        doses.assign(pair=test[doses["pair"]]),
        replies,
        tried,
    ).save(vectors={key: np.asarray(own, np.float32) for key, own in vectors.items()})


def _read(client: Client, request: ConceptRequest, watch: Watch) -> np.ndarray:
    """[pairs, 2, layers, width]"""
    pairs, found = request.contrasts.pairs, []
    for done, pair in enumerate(pairs):
        watch(Progress("Reading the pairs", 0.1 * done / len(pairs)))
        texts = (pair.positive, pair.negative)
        found.append(
            [read_pooled(client, own, pair.prompt, EVERY, request.tokens) for own in texts]
        )
    return np.array(found)


def _splits(count: int) -> np.ndarray:
    return np.resize(_SPLITS, count)[np.random.default_rng(0).permutation(count)]


def mean_difference(sides: np.ndarray) -> np.ndarray:
    """From [pairs, 2, width], with the positive text first."""
    return (sides[:, 0] - sides[:, 1]).mean(0)


def principal_direction(sides: np.ndarray) -> np.ndarray:
    """The first component once each pair is centred, times the mean difference along it."""
    direction = np.linalg.svd(sides[:, 0] - sides[:, 1], full_matrices=False)[2][0]
    return direction * (direction @ mean_difference(sides))


def trained(client: Client, start: Direction, pairs: Sequence[Contrast], steps: int) -> Direction:
    ((layer, vector),), order = start.items(), np.random.default_rng(0).permutation(len(pairs))
    taught = tuple(islice(lessons(client, [pairs[at] for at in order]), steps))
    return Direction({layer: client.call(TrainVector(layer, vector, taught))})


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
