"""From contrast pairs to a concept, with its layer and strength chosen on held-out pairs."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tomviz.concepts import doses as testing
from tomviz.concepts import probes
from tomviz.concepts.activations import Pooling, read_pooled
from tomviz.concepts.collection import MAX_NAME, checked_name, place_for, renamed
from tomviz.concepts.pairs import Contrasts
from tomviz.concepts.result import BIAS, PROBE, Concept, ConceptManifest, Fitting
from tomviz.concepts.vectors import (
    Encoded,
    Method,
    likelihoods,
    mean_difference,
    principal_direction,
    trained,
)
from tomviz.core.direction import Direction
from tomviz.core.model import ModelInfo
from tomviz.core.sites import EVERY
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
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
_RULES = 1  # raise it when a change here changes what some pairs give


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
    steering = _strongest(
        client, choosing, [scale * Direction({layer: vector}) for scale in _SCALES]
    )

    watch(Progress("Testing it on held-out pairs", 0.55))
    tested, shown = [pairs[at] for at in test[:_MOST_TESTING]], [pairs[at] for at in fit]
    doses = testing.dose_response(client, steering, tested, shown)
    watch(Progress("Generating replies", 0.7))
    replies = testing.sample_replies(client, steering, tested, shown)

    watch(Progress("Fitting it on all the pairs", 0.85))
    final = vector_from(np.arange(len(pairs)), vector)
    final = final * np.linalg.norm(steering[layer]) / np.linalg.norm(final)
    scale = np.linalg.norm(final) / np.linalg.norm(mean_difference(activations[:, :, layer]))
    probe_layer = probes.best_layer(activations[splits != "test"])
    probe = probes.fit_at(activations, probe_layer)
    notes = request.contrasts.notes
    fitting = Fitting(request.method, request.tokens, layer, float(scale), probe_layer, notes)
    vectors = {str(layer): final, PROBE: probe.weights, BIAS: np.array([probe.bias])}
    return Concept(
        folder,
        ConceptManifest(model, request.command, name, fitting),
        pd.DataFrame(map(asdict, pairs)).assign(split=splits.tolist()),
        probes.accuracies(pairs, activations),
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
    client: Client, pairs: Sequence[Encoded], steerings: Sequence[Direction]
) -> Direction:
    """Of those under which the positive texts are about likeliest, the one that favours them most.

    A push that makes even the wanted texts less likely is costing fluency.
    """
    positive, negative = np.mean([likelihoods(client, own, steerings) for own in pairs], axis=0).T
    is_fluent = positive >= positive.max() - _TOLERANCE
    return steerings[int(np.where(is_fluent, positive - negative, -np.inf).argmax())]
