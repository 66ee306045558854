"""Jafari et al.'s probe: the last token's activation, PCA, then logistic or ridge regression."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.special import softmax

from tomviz.core.probe import classifier, logistic, principal_components, ridge
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.probes.features import folds_of
from tomviz.negotiation.probes.intents import labels_of
from tomviz.negotiation.probes.rankings import index_of
from tomviz.negotiation.probes.states import MentalStates, Prices
from tomviz.negotiation.scenarios.builtin import CAMPSITE

_ORDERS, _RANKINGS = CAMPSITE.orders, CAMPSITE.rankings
_COMPONENTS = 100
_STRENGTHS = (0.01, 0.1, 1.0, 10.0)

Rows = Sequence[np.ndarray]
"""For each dialogue, a row for each turn's last token."""


def reducer(last: Rows) -> Callable[[Rows], list[np.ndarray]]:
    """Standardised principal components, which need no labels."""
    reduce = principal_components(np.vstack(last), _COMPONENTS)
    return lambda many: np.split(reduce(np.vstack(many)), np.cumsum([*map(len, many)])[:-1])


def probe_orders(train: Sequence[Dialogue], x: Rows, new: Rows) -> list[MentalStates]:
    """From the whole dialogue's last token."""
    ends, folds = np.array([rows[-1] for rows in x]), folds_of(train, [1] * len(train))
    truth = np.array([[_ORDERS.index(order) for order in d.priorities or ()] for d in train])
    sides = [_classify(ends, column, folds, len(_ORDERS), new) for column in truth.T]
    return _states_of(new, orders=np.stack(sides, 1))


def probe_states(train: Sequence[Dialogue], x: Rows, new: Rows) -> list[MentalStates]:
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


def probe_prices(train: Sequence[Dialogue], x: Rows, new: Rows) -> list[Prices]:
    ends, prices = np.array([rows[-1] for rows in x]), np.array([d.prices for d in train])
    probe = ridge(ends, prices, np.logspace(-1, 4, 6))
    return [Prices.flat(probe(rows[-1])) for rows in new]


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
