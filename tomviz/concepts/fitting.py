"""From contrast pairs to a concept, with its layer and strength chosen on held-out pairs."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from tomviz.artifacts.files import MANIFEST
from tomviz.artifacts.kinds.concept import BIAS, PROBE, Concept, ConceptManifest, Fitting
from tomviz.artifacts.progress import Progress, Watch
from tomviz.backends.forward_protocol import EVERY
from tomviz.backends.protocol import ModelSpec, Steering
from tomviz.concepts import probing, testing
from tomviz.concepts.collection import checked_name
from tomviz.concepts.reading import Pooling, read_pooled
from tomviz.concepts.vectors import (
    Encoded,
    Method,
    likelihoods,
    mean_difference,
    principal_direction,
    trained,
)
from tomviz.data.contrasts import Contrasts
from tomviz.errors import TomvizError
from tomviz.runtime.client import Client
from tomviz.runtime.flags import flags

_DEPTHS = (3 / 8, 1 / 2, 5 / 8)
_SCALES = (0.5, 1, 1.5, 2, 3)
_TOLERANCE = 0.1  # in nats a token
_SPLITS = ("test", "fit", "choose", "fit", "test", "fit")  # which the shuffled pairs take in turn
_MOST_CHOOSING, _MOST_TESTING = 8, 40
_RULES = 1  # raise it when a change here changes what some pairs give


@dataclass(frozen=True)
class ConceptRequest:
    """`source` is what a command would call the pairs."""

    name: str
    contrasts: Contrasts
    source: str = "pairs.csv"
    method: Method = Method.LIKELIHOOD
    tokens: Pooling = Pooling.MEAN


def fit_concept(client: Client, request: ConceptRequest, watch: Watch = lambda _: None) -> Concept:
    """It is kept among the results, where the same request finds it again."""
    model, name, pairs = client.ready.model, checked_name(request.name), request.contrasts.pairs
    inputs = (name, list(map(asdict, pairs)), request.method, request.tokens, _RULES)
    if ((folder := Concept.folder_for(name, model, inputs)) / MANIFEST).exists():
        return Concept.load(folder)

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
    by_layer = [{at: mean_difference(activations[fit, :, at])} for at in layers]
    (layer,) = _strongest(client, choosing, by_layer)
    if not (vector := vector_from(fit)).any():
        raise TomvizError("The two sides of these pairs cancel out, so they describe no concept.")
    steering = _strongest(client, choosing, [{layer: scale * vector} for scale in _SCALES])

    watch(Progress("Testing it on held-out pairs", 0.55))
    tested, shown = [pairs[at] for at in test[:_MOST_TESTING]], [pairs[at] for at in fit]
    doses = testing.dose_response(client, steering, tested, shown)
    watch(Progress("Generating replies", 0.7))
    replies = testing.sample_replies(client, steering, tested, shown)

    watch(Progress("Fitting it on all the pairs", 0.85))
    final = vector_from(np.arange(len(pairs)), vector)
    final = final * np.linalg.norm(steering[layer]) / np.linalg.norm(final)
    scale = np.linalg.norm(final) / np.linalg.norm(mean_difference(activations[:, :, layer]))
    probe_layer = probing.best_layer(activations[splits != "test"])
    weights, bias = probing.fit_probe(activations[:, :, probe_layer])
    notes = request.contrasts.notes
    fitting = Fitting(request.method, request.tokens, layer, float(scale), probe_layer, notes)
    vectors = {str(layer): final, PROBE: weights, BIAS: np.array([bias])}
    return Concept(
        folder,
        ConceptManifest(model, _command(request, ModelSpec.of(model)), name, fitting),
        pd.DataFrame(map(asdict, pairs)).assign(split=splits.tolist()),
        probing.accuracies(pairs, activations),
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


def _strongest(client: Client, pairs: Sequence[Encoded], steerings: Sequence[Steering]) -> Steering:
    """Of those under which the positive texts are about likeliest, the one that favours them most.

    A push that makes even the wanted texts less likely is costing fluency.
    """
    positive, negative = np.mean([likelihoods(client, own, steerings) for own in pairs], axis=0).T
    is_fluent = positive >= positive.max() - _TOLERANCE
    return steerings[int(np.where(is_fluent, positive - negative, -np.inf).argmax())]


def _command(request: ConceptRequest, model: ModelSpec) -> str:
    options = flags(model, name=request.name, method=request.method, tokens=request.tokens)
    return shlex.join(["tomviz", "concept", request.source, *options])
