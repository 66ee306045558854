"""Linear probes on the model's activations, beside the paper's probe at every layer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tomviz.core.probe import Probe
from tomviz.evaluation.method import METHODS, Answerer, Evaluation, Scored
from tomviz.evaluation.methods import common
from tomviz.evaluation.methods.prompts import asked_outright
from tomviz.evaluation.metrics import figure
from tomviz.evaluation.scorecards import baselines, paper
from tomviz.evaluation.scorecards.figures import Readings, scored, tallied
from tomviz.evaluation.task import Benchmark, ReadingTask, Response, Task
from tomviz.evaluation.tasks.craigslist import CRAIGSLIST
from tomviz.evaluation.tasks.fantom import FANTOM, FantomCase, prompt_for
from tomviz.evaluation.tasks.fantom_sets import LISTS, Kind, Question, turns_in
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.parts.request import Trainable
from tomviz.negotiation.parts.run import learned_from
from tomviz.negotiation.probes.capture import Captures, cost
from tomviz.negotiation.probes.features import folds_of
from tomviz.negotiation.probes.prices import estimate_prices
from tomviz.negotiation.probes.reader import read_states, states_from
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.probes.trainer import with_shuffled_labels

_FITTING_COST = 0.2  # beside capturing
_SURVEYED = 8  # at most, for each test dialogue, so that a small trial is quick

_PAPER_PROBES: dict[str, Callable[[Sequence[Dialogue], paper.Rows, paper.Rows], Sequence[Any]]] = {
    "casino": paper.probe_orders,
    "negotiationtom": paper.probe_states,
    "craigslist": paper.probe_prices,
}


class Probing(common.TailoredMethod):
    name, title, order = "probe", "Our probes", 1
    learns = True

    def needs(self, task: Task) -> type[Probes | PriceProbes] | None:
        if isinstance(task, ReadingTask):
            return PriceProbes if task is CRAIGSLIST else Probes
        return None

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        if task is FANTOM:
            return _on_fantom(evaluation)
        read = partial(read_states, evaluation.run.client, evaluation.trained)
        return common.from_readings(read, common.MORE_DATA)

    def scorecard(
        self, task: ReadingTask, evaluation: Evaluation, test: Sequence[Dialogue]
    ) -> Scored:
        run, probes = evaluation.run, evaluation.trained
        train, meter = learned_from(Trainable(probes.kind), probes.manifest), run.meter
        layers = range(run.model.n_layers if task.name in _PAPER_PROBES else 0)
        # Capturing every layer is dear, so the paper's probe learns from fully labelled dialogues.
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
    quality = sum(figure(own).value for own in tallies.values())
    return quality, {"paper": read[len(valid) :], "paper-shuffled": control}


def _on_fantom(evaluation: Evaluation) -> Answerer:
    """The paper's kind of probe, on the activation with which the model is about to answer."""
    run, layer = evaluation.run, common.middle_layer(evaluation)

    def features(case: FantomCase) -> np.ndarray:
        key = ("features", run.folder.name, case.checksum)
        if (saved := run.job.saved(key)) is None:
            chats = (asked_outright(prompt_for(question)) for question in _probed(case))
            run.job.save(key, saved := {"rows": run.client.peek(chats, layer)})
        return saved["rows"]

    train = common.fantom_for_training(evaluation)
    rows = evaluation.each("Reading the training conversations", features, train)
    labels = [question.right[0] for case in train for question in _probed(case)]
    fitted = Probe.fit(np.vstack(rows), labels, "logistic")

    def respond(case: FantomCase) -> list[Response]:
        said = dict(zip(_probed(case), map(str, fitted.predict(features(case))), strict=True))
        return [Response(said.get(q) or _listed(q, said)) for q in case.questions]

    note = (
        f"It trained on {len(train)} of FANToM's other conversations. It writes no free answers, "
        "and its lists are made of its own yes-or-no answers."
    )
    return Answerer(respond, [note])


def _probed(case: FantomCase) -> list[Question]:
    return [q for q in case.questions if q.kind in (Kind.CHOICE, *LISTS.values())]


def _listed(question: Question, said: dict[Question, str]) -> str:
    wanted = (question.set, LISTS.get(question.kind), "yes")
    knowing = [q for q, answer in said.items() if (q.set, q.kind, answer) == wanted]
    names = dict.fromkeys(name for name, _ in turns_in(question.context))
    return ", ".join(name for name in names if any(q.asks_about(name) for q in knowing))


METHODS.add(Probing())
