"""Scoring probes on a task, beside the paper's probe at every layer and the baselines."""

from collections.abc import Callable, Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.method import Scored
from tomviz.evaluation.metrics import draws
from tomviz.evaluation.scorecards import baselines, paper
from tomviz.evaluation.scorecards.figures import Readings, scored, tallied
from tomviz.evaluation.task import ReadingTask
from tomviz.probes.capture import Captures, cost
from tomviz.probes.features import folds_of
from tomviz.probes.prices import estimate_prices
from tomviz.probes.reading import states_from
from tomviz.probes.shuffling import with_shuffled_labels
from tomviz.runtime.jobs import Run
from tomviz.training.request import Trainable
from tomviz.training.run import learned_from

_FITTING_COST = 0.2  # beside capturing
_SURVEYED = 8  # at most, for each test dialogue, so that a small trial is quick

_PAPER_PROBES: dict[str, Callable[[Sequence[Dialogue], paper.Rows, paper.Rows], Sequence[Any]]] = {
    "casino": paper.probe_orders,
    "negotiationtom": paper.probe_states,
    "craigslist": paper.probe_prices,
}


def score_probes(
    run: Run, probes: Probes | PriceProbes, task: ReadingTask, test: Sequence[Dialogue]
) -> Scored:
    train, meter = learned_from(Trainable(probes.kind), probes.manifest), run.meter
    layers = range(run.model.n_layers if task.name in _PAPER_PROBES else 0)
    # Capturing every layer is dear, so the paper's probe learns from the fully labelled dialogues.
    labelled = [d for d in train if layers and (d.prices or d.has_intents)]
    surveyed = labelled[: _SURVEYED * max(len(test), 3)]
    capturing = cost([*test, *surveyed])
    meter.expect((1 + _FITTING_COST) * capturing)
    new = Captures(run.job, run.client, test, layers or probes.manifest.layers)
    old = Captures(run.job, run.client, surveyed, layers)
    new.take(meter)
    old.take(meter)

    read: Any = states_from if isinstance(probes, Probes) else estimate_prices
    pairs = list(zip(test, new.of(probes.manifest.layers), strict=True))
    fitted = {"reader": probes.probes, "reader-shuffled": probes.control}
    readings: Readings = {name: [read(own, *p) for p in pairs] for name, own in fitted.items()}
    quality, by_layer = {}, {}
    for layer in layers:
        work = _FITTING_COST * capturing / (len(layers) + 1)
        meter.advance(f"Fitting the paper's probe at layer {layer}", work)
        quality[layer], by_layer[layer] = _survey(task, surveyed, old, new, layer)
    if layers:
        readings = {**readings, **by_layer[max(layers, key=quality.__getitem__)]}
    meter.advance("Fitting the baselines")
    plain = baselines.readings(train, test)
    return scored(task, test, readings, plain, by_layer, task.tally_confidence)


def _survey(
    task: ReadingTask, train: Sequence[Dialogue], old: Captures, new: Captures, layer: int
) -> tuple[float, Readings]:
    """One layer's validation score, and its readings of the test dialogues with their control.

    The probe learns from four folds. The fifth chooses the layer, so the test split never does.
    """
    probe, held = _PAPER_PROBES[task.name], folds_of(train, [1] * len(train)) == 0
    fitted, valid = ([d for d, h in zip(train, held, strict=True) if h == side] for side in (0, 1))
    last = {d.id: features.last for d, features in zip(train, old.at(layer), strict=True)}
    reduce = paper.reducer([last[d.id] for d in fitted])
    x = reduce([last[d.id] for d in fitted])
    rest = reduce([*(last[d.id] for d in valid), *(features.last for features in new.at(layer))])
    with threadpool_limits(1):  # these fits are too small to gain from threads
        read = probe(fitted, x, rest)
        control = probe(with_shuffled_labels(fitted), x, rest[len(valid) :])
    tallies = tallied(task.tally_reading, valid, read[: len(valid)])
    quality = sum(draws(own)[0] for own in tallies.values())
    return quality, {"paper": read[len(valid) :], "paper-shuffled": control}
