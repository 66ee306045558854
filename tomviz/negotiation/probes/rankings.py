"""Choosing among rankings of the items by a conditional logit that treats the items alike."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy  # which imports its optimisers only when they are used
from scipy.special import softmax

from tomviz.core.probe import Probe
from tomviz.negotiation.scenarios.scenario import Ranking


def agreeing(known: Ranking, among: Sequence[Ranking]) -> np.ndarray:
    """Which of `among` have every place that `known` fills."""
    return np.array([all(k in (None, a) for k, a in zip(known, r, strict=True)) for r in among])


def index_of(ranking: Ranking, among: Sequence[Ranking]) -> int:
    """Its place among a scenario's rankings. All places but one give the last away."""
    return among.index(ranking) if ranking in among else int(agreeing(ranking, among).argmax())


def fit_choice(
    items: Sequence[str],
    among: Sequence[Ranking],
    examples: Iterable[tuple[np.ndarray, np.ndarray, float]],
    penalty: float,
) -> Probe:
    """From evidence to a logit for each ranking.

    An example is its evidence, [items, features], the rankings that its label allows, and a weight.
    """
    evidence, right, weights = (np.array(column) for column in zip(*examples, strict=True))
    roles = _roles(items, among)
    scale = np.append(evidence.std((0, 1)) + 1e-6, 1.0)
    x = (np.pad(evidence, ((0, 0), (0, 0), (0, 1)), constant_values=1) / scale).reshape(
        len(right), -1
    )

    def spread(shared: np.ndarray) -> np.ndarray:
        return np.einsum("fr,cir->ifc", shared.reshape(len(scale), -1), roles)

    def loss(shared: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(x @ spread(shared).reshape(x.shape[1], -1), 1)
        on_right = (chances * right).sum(1, keepdims=True) + 1e-300
        surprise = -np.log(on_right[:, 0])
        pull = (chances - chances * right / on_right) * weights[:, None]
        slope = np.einsum("ifc,cir->fr", (x.T @ pull).reshape(len(items), len(scale), -1), roles)
        return weights @ surprise + penalty * shared @ shared, slope.ravel() + 2 * penalty * shared

    start = np.zeros(len(scale) * roles.shape[-1])
    found = scipy.optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5}
    ).x
    full = spread(found) / scale[:, None]
    return Probe(full[:, :-1].reshape(-1, len(among)), full[:, -1].sum(0))


def choose(choice: Probe, evidence: np.ndarray) -> np.ndarray:
    """Probabilities, [..., rankings], from evidence, [..., items, features]."""
    return softmax(choice(evidence.reshape(*evidence.shape[:-2], -1)), -1)


def _roles(items: Sequence[str], among: Sequence[Ranking]) -> np.ndarray:
    """[rankings, items, roles]. A role is an item's place, among the places that are filled."""
    named = [
        [(tuple(map(bool, r)), r.index(item) if item in r else None) for item in items]
        for r in among
    ]
    roles = list(dict.fromkeys(role for row in named for role in row))
    return np.array([[[own == role for role in roles] for own in row] for row in named], float)


def in_words(ranking: Ranking) -> str:
    return " > ".join(item or "?" for item in ranking) if any(ranking) else "not revealed yet"
