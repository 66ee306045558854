"""Linear probes on the model's activations, beside the paper's probe at every layer.

Jafari et al.'s takes the last token's activation through PCA to a logistic or ridge regression.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from tomviz.core.probe import Probe, classifier, logistic, principal_components, ridge
from tomviz.evaluation.method import METHODS, Answerer, Evaluation, Scored
from tomviz.evaluation.methods import baselines, common
from tomviz.evaluation.methods.prompts import asked_outright
from tomviz.evaluation.metrics import figure
from tomviz.evaluation.scorecard import Readings, scored, tallied
from tomviz.evaluation.task import Benchmark, ReadingTask, Response, Task
from tomviz.evaluation.tasks.craigslist import CRAIGSLIST
from tomviz.evaluation.tasks.fantom import FANTOM, FantomCase, prompt_for
from tomviz.evaluation.tasks.fantom_sets import LISTS, Kind, Question, turns_in
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.parts.run import Trainable, learned_from
from tomviz.negotiation.probes.desires import index_of
from tomviz.negotiation.probes.features import Captures, cost, folds_of
from tomviz.negotiation.probes.intents import labels_of
from tomviz.negotiation.probes.prices import Prices, estimate_prices
from tomviz.negotiation.probes.reader import MentalStates, read_states, states_from
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.probes.trainer import with_shuffled_labels
from tomviz.negotiation.scenarios.builtin import CAMPSITE

_FITTING_COST = 0.2  # beside capturing
_SURVEYED = 8  # at most, for each test dialogue, so that a small trial is quick
_ORDERS, _RANKINGS = CAMPSITE.orders, CAMPSITE.rankings
_COMPONENTS = 100
_STRENGTHS = (0.01, 0.1, 1.0, 10.0)

Rows = Sequence[np.ndarray]
"""For each dialogue, a row for each turn's last token."""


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
    reduce = _reducer([last[d.id] for d in fitted])
    x = reduce([last[d.id] for d in fitted])
    rest = reduce([*(last[d.id] for d in valid), *(features.last for features in new.at(layer))])
    with threadpool_limits(1):  # these fits are too small to gain from threads
        read = probe(fitted, x, rest)
        control = probe(with_shuffled_labels(fitted), x, rest[len(valid) :])
    tallies = tallied(task.tally_reading, valid, read[: len(valid)])
    quality = sum(figure(own).value for own in tallies.values())
    return quality, {"paper": read[len(valid) :], "paper-shuffled": control}


def _reducer(last: Rows) -> Callable[[Rows], list[np.ndarray]]:
    """Standardised principal components, which need no labels."""
    reduce = principal_components(np.vstack(last), _COMPONENTS)
    return lambda many: np.split(reduce(np.vstack(many)), np.cumsum([*map(len, many)])[:-1])


def _probe_orders(train: Sequence[Dialogue], x: Rows, new: Rows) -> list[MentalStates]:
    """From the whole dialogue's last token."""
    ends, folds = np.array([rows[-1] for rows in x]), folds_of(train, [1] * len(train))
    truth = np.array([[_ORDERS.index(order) for order in d.priorities or ()] for d in train])
    sides = [_classify(ends, column, folds, len(_ORDERS), new) for column in truth.T]
    return _states_of(new, orders=np.stack(sides, 1))


def _probe_states(train: Sequence[Dialogue], x: Rows, new: Rows) -> list[MentalStates]:
    """Desires from each round's last token, and intents from each turn's."""
    sides = []
    for side in (0, 1):
        labelled = [[r for r in d.rounds if r.desires[side]] for d in train]
        ends = [rows[r.turns - 1] for rows, own in zip(x, labelled, strict=True) for r in own]
        truth = np.array(
            [index_of(r.desires[side] or (), _RANKINGS) for own in labelled for r in own]
        )
        folds = folds_of(train, map(len, labelled))
        sides.append(_classify(np.array(ends), truth, folds, len(_RANKINGS), new))
    turns, folds = np.vstack(x), folds_of(train, map(len, x))
    intents = [_classify(turns, has.astype(int), folds, 2, new)[:, 1] for has in labels_of(train).T]
    return _states_of(new, rankings=np.stack(sides, 1), intents=np.stack(intents, 1))


def _probe_prices(train: Sequence[Dialogue], x: Rows, new: Rows) -> list[Prices]:
    ends, prices = np.array([rows[-1] for rows in x]), np.array([d.prices for d in train])
    probe = ridge(ends, prices, np.logspace(-1, 4, 6))
    return [Prices.flat(probe(rows[-1])) for rows in new]


_PAPER_PROBES: dict[str, Callable[[Sequence[Dialogue], Rows, Rows], Sequence[Any]]] = {
    "casino": _probe_orders,
    "negotiationtom": _probe_states,
    "craigslist": _probe_prices,
}


def _classify(
    x: np.ndarray, y: np.ndarray, folds: np.ndarray, classes: int, new: Rows
) -> np.ndarray:
    """Probabilities for every row of `new`, with the penalty chosen on one fold."""

    def fitted(strength: float, rows: np.ndarray, on: np.ndarray) -> np.ndarray:
        rule = partial(logistic, C=strength, max_iter=1000, tol=1e-3)
        probe, chances = classifier(rule, x[rows], y[rows]), np.zeros((len(on), classes))
        scores = np.outer(probe(on), [0, 1]) if len(probe.classes) == 2 else probe(on)
        chances[:, probe.classes] = softmax(scores, axis=1)
        return chances

    def loss(strength: float) -> float:
        right = np.take_along_axis(fitted(strength, ~held, x[held]), y[held, None], axis=1)
        return -float(np.log(right + 1e-9).mean())

    held = folds == folds[0]
    return fitted(min(_STRENGTHS, key=loss), np.ones(len(y), bool), np.vstack(new))


def _states_of(new: Rows, **read: np.ndarray) -> list[MentalStates]:
    """Whatever this probe doesn't read is left at zero."""
    counts = [len(rows) for rows in new]
    shapes = {
        "orders": (2, len(_ORDERS)),
        "rankings": (2, len(_RANKINGS)),
        "intents": (len(Intent),),
    }
    whole = (read.get(name, np.zeros((sum(counts), *shape))) for name, shape in shapes.items())
    return list(map(MentalStates, *(np.split(array, np.cumsum(counts)[:-1]) for array in whole)))


def _on_fantom(evaluation: Evaluation) -> Answerer:
    """The paper's kind of probe, on the activation with which the model is about to answer."""
    run, layer = evaluation.run, common.middle_layer(evaluation)

    def features(case: FantomCase) -> np.ndarray:
        chats = (asked_outright(prompt_for(question)) for question in _probed(case))
        key = ("features", case.checksum)
        return run.arrays(key, lambda: {"rows": run.client.peek(chats, layer)})["rows"]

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
