"""Scoring a reader on a task, beside the paper's probe at every layer and the baselines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.artifacts.progress import Meter
from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.negotiation import baselines, metrics, paper
from tomviz.evaluation.negotiation.figures import compare, figure, score
from tomviz.evaluation.negotiation.metrics import Metric
from tomviz.evaluation.negotiation.responses import Scored, scored
from tomviz.intervals import estimate
from tomviz.probes.capture import Captures, cost
from tomviz.probes.prices import estimate_prices
from tomviz.probes.reading import states_from
from tomviz.probes.ridge import folds_of
from tomviz.probes.shuffling import with_shuffled_labels
from tomviz.runtime.client import Client
from tomviz.training.request import Part
from tomviz.training.run import learned_from

_FITTING_COST = 0.2  # beside capturing
_SURVEYED = 8  # at most, for each test dialogue, so that a small trial is quick

PaperProbe = Callable[[Sequence[Dialogue], paper.Rows, paper.Rows], Sequence[Any]]


@dataclass(frozen=True)
class _Protocol:
    metrics: Mapping[str, Metric]
    paper_probe: PaperProbe | None


_PROTOCOLS = {
    Task.CASINO: _Protocol(metrics.CASINO, paper.probe_orders),
    Task.NEGOTIATIONTOM: _Protocol(metrics.NEGOTIATIONTOM, paper.probe_states),
    Task.CRAIGSLIST: _Protocol(metrics.CRAIGSLIST, paper.probe_prices),
    Task.HINTS: _Protocol(metrics.HINTS, None),
}


def score_reader(
    job: Job,
    client: Client,
    reader: Probes | PriceProbes,
    task: Task,
    test: Sequence[Dialogue],
    meter: Meter,
) -> Scored:
    protocol, train = _PROTOCOLS[task], learned_from(Part(reader.kind), reader.manifest)
    # Capturing every layer is dear, so the paper's probe learns from the fully labelled dialogues.
    surveyed = [d for d in train if d.prices or d.has_intents][: _SURVEYED * max(len(test), 3)]
    every_layer = range(reader.manifest.model.n_layers)
    reading = cost([*test, *(surveyed if protocol.paper_probe else ())])
    meter.expect((1 + _FITTING_COST) * reading)
    new = Captures(
        job, client, test, every_layer if protocol.paper_probe else reader.manifest.layers
    )
    new.take(meter)
    probes, by_layer = _readings(reader, test, new), []
    surveys = {}
    if protocol.paper_probe:
        old = Captures(job, client, surveyed, every_layer)
        old.take(meter)
        for layer in every_layer:
            meter.advance(
                f"Fitting the paper's probe at layer {layer}",
                _FITTING_COST * reading / (len(every_layer) + 1),
            )
            surveys[layer] = _survey(protocol, surveyed, old, new, layer)
            by_layer += [
                figure(name, method, estimate(score(metric, test, read), len(test)), layer=layer)
                for name, metric in protocol.metrics.items()
                for method, read in surveys[layer][1].items()
                if metric.compared
            ]
        probes |= max(surveys.values(), key=lambda survey: survey[0])[1]
    meter.advance("Fitting the baselines")
    plain = baselines.readings(train, test)
    rows = compare(protocol.metrics, test, probes, plain)
    layered = {layer: {"paper": read["paper"]} for layer, (_, read) in surveys.items()}
    return scored([*rows, *by_layer], task, test, {None: {**probes, **plain}, **layered})


def _readings(
    reader: Probes | PriceProbes, test: Sequence[Dialogue], captures: Captures
) -> dict[str, Sequence[Any]]:
    read: Any = states_from if isinstance(reader, Probes) else estimate_prices
    pairs = list(zip(test, captures.of(reader.manifest.layers), strict=True))
    probes = {"reader": reader.probes, "reader-shuffled": reader.control}
    return {name: [read(own, *pair) for pair in pairs] for name, own in probes.items()}


def _survey(
    protocol: _Protocol, train: Sequence[Dialogue], old: Captures, new: Captures, layer: int
) -> tuple[float, dict[str, Sequence[Any]]]:
    """One layer's validation score, and its readings of the test dialogues with their control.

    The probe learns from four folds. The fifth chooses the layer, so the test split never does.
    """
    assert protocol.paper_probe
    held = folds_of(train, [1] * len(train)) == 0
    fitted, valid = ([d for d, h in zip(train, held, strict=True) if h == side] for side in (0, 1))
    last = {d.id: features.last for d, features in zip(train, old.at(layer), strict=True)}
    reduce = paper.reducer([last[d.id] for d in fitted])
    x = reduce([last[d.id] for d in fitted])
    rest = reduce([*(last[d.id] for d in valid), *(features.last for features in new.at(layer))])
    with threadpool_limits(1):  # these fits are too small to gain from threads
        read = protocol.paper_probe(fitted, x, rest)
        control = protocol.paper_probe(with_shuffled_labels(fitted), x, rest[len(valid) :])
    compared = [metric for metric in protocol.metrics.values() if metric.compared]
    quality = sum(score(metric, valid, read[: len(valid)])[0] for metric in compared)
    return quality, {"paper": read[len(valid) :], "paper-shuffled": control}
