"""Reading the prices that a buyer and a seller have in mind.

A linear probe can't copy a number out of the text, but it can tell which numbers matter. So one
probe weighs each number that is said, another guesses the price from the talk alone, and a robust
regression joins them. Prices are logarithms throughout, since they run from dollars to a car's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tomviz.core.probe import Probe
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.features import Layers, fit_layers
from tomviz.negotiation.probes.result import PriceProbe

RANGE = 0.8

_NEAR = 0.15  # a number this far from a speaker's price, in log units, is hardly theirs
_FAR = 1.0  # and one this far from the seller's is no price at all
_SHARPNESS = 8.0


@dataclass(frozen=True)
class Prices:
    """Each [turns, speakers]: the price read, and its 80% range. `named` is [turns]."""

    price: np.ndarray
    low: np.ndarray
    high: np.ndarray
    named: np.ndarray

    @classmethod
    def flat(cls, price: np.ndarray) -> "Prices":
        """A reading of the last turn alone, [speakers], with no range around it."""
        return cls(price[None], price[None], price[None], np.array([True]))


def fit_prices(dialogues: Sequence[Dialogue], features: Sequence[Layers]) -> PriceProbe:
    # Imported here because it is slow to load, and reading doesn't need it.
    from sklearn.linear_model import QuantileRegressor

    turns = [len(dialogue.turns) for dialogue in dialogues]
    truth = np.repeat(np.log([d.prices or () for d in dialogues]), turns, axis=0)
    nearness = np.vstack([_nearness(dialogue) for dialogue in dialogues])
    numbers, scores = fit_layers(
        dialogues, ([f.mentions for f in own] for own in features), nearness
    )
    talk, guesses = fit_layers(dialogues, map(_gists, features), truth)
    evidence = np.vstack(list(map(_evidence, dialogues, scores, guesses)))

    fits = [QuantileRegressor(alpha=0).fit(evidence, column) for column in truth.T]
    join = Probe(np.stack([f.coef_ for f in fits], 1), np.array([f.intercept_ for f in fits]))
    errors, tails = truth - join(evidence), [(1 - RANGE) / 2, (1 + RANGE) / 2]
    groups = (errors[evidence[:, 0] == named] for named in (0, 1))
    margins = [np.quantile(group if len(group) else errors, tails, axis=0) for group in groups]
    return PriceProbe(numbers, talk, join, np.array(margins))


def estimate_prices(probe: PriceProbe, dialogue: Dialogue, features: Layers) -> Prices:
    scores = probe.numbers(np.hstack([f.mentions for f in features]))
    evidence = _evidence(dialogue, scores, probe.talk(np.hstack(_gists(features))))
    named, centre = evidence[:, 0].astype(int), probe.prices(evidence)
    low, high = (np.exp(centre + probe.margins[named, end]) for end in (0, 1))
    return Prices(np.exp(centre), low, high, named == 1)


def _gists(features: Layers) -> list[np.ndarray]:
    """At each layer, [turns, width]: the mean activation so far."""
    return [f.means.cumsum(0) / np.arange(1, len(f.means) + 1)[:, None] for f in features]


def _nearness(dialogue: Dialogue) -> np.ndarray:
    """[numbers, 3]: how near each is to either speaker's price, and whether it is a price."""
    numbers = np.log([mention.what for mention in dialogue.mentions])
    distance = np.abs(numbers[:, None] - np.log(dialogue.prices or ()))
    return np.hstack([np.exp(-distance / _NEAR), distance[:, 1:] < _FAR])


def _evidence(dialogue: Dialogue, scores: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    """[turns, 7]: whether a price has been named, four summaries of them, and the two guesses."""
    found = dialogue.mentions
    numbers, when = np.log([m.what for m in found]), np.array([m.turn for m in found])
    rows = []
    for turn, guess in enumerate(guesses):
        likely = (when <= turn) & (scores[:, 2] - (numbers - guess[1]) ** 2 / 16 > 0.4)
        if not likely.any():
            rows.append([0, *guess, *guess, *guess])
            continue
        # Offers cluster, so a number far from the rest is a mileage or a year.
        middle = np.quantile(numbers[likely], 0.5, method="higher")
        likely &= np.abs(numbers - middle) < _FAR
        weights = np.exp(_SHARPNESS * scores[likely, :2])
        own = numbers[likely] @ weights / weights.sum(0)
        rows.append([1, *own, numbers[likely].min(), numbers[likely].max(), *guess])
    return np.array(rows)
