"""The papers' metrics, each as a tally for one dialogue and a formula on the summed tallies.

In that form any of them can be resampled by dialogue, and two methods compared on the same draws.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tomviz.data.dialogues import Dialogue
from tomviz.probes.intents import labels_of, likely_intents
from tomviz.probes.rankings import ORDERS
from tomviz.probes.states import MentalStates, Prices

_BINS = 10


@dataclass(frozen=True)
class Metric:
    """`formula` takes tallies along its last axis. `compared` is false where lower is better."""

    tally: Callable[[Dialogue, Any], np.ndarray]
    formula: Callable[[np.ndarray], np.ndarray]
    compared: bool = True


def share(outcomes: Callable[[Dialogue, Any], list[bool]]) -> Metric:
    def tally(dialogue: Dialogue, reading: Any) -> np.ndarray:
        found = outcomes(dialogue, reading)
        return np.array([sum(found), len(found)])

    return Metric(tally, lambda total: total[..., 0] / np.maximum(total[..., 1], 1))


def _orders_right(dialogue: Dialogue, minds: MentalStates, places: int = 3) -> list[bool]:
    truths = enumerate(dialogue.priorities or ())
    return [minds.desire(-1, side).order[:places] == truth[:places] for side, truth in truths]


def _rounds_right(dialogue: Dialogue, minds: MentalStates, beliefs: bool = False) -> list[bool]:
    """Both speakers, in all three places. One who is silent in a round has nothing to get right."""
    outcomes, start = [], 0
    for one in dialogue.rounds:
        speaking = {turn.speaker for turn in dialogue.turns[start : one.turns]}
        read = tuple(
            minds.desire(one.turns - 1, side ^ beliefs).revealed if side in speaking else None
            for side in (0, 1)
        )
        outcomes.append(read == (one.beliefs if beliefs else one.desires))
        start = one.turns
    return outcomes


def _intent_counts(dialogue: Dialogue, minds: MentalStates) -> np.ndarray:
    """Hits, claims and truths for each intent, over the union of a round's turns.

    As in NegotiationToM, a tenth label marks the missing second turn of a last, short round.
    """
    starts = [0, *(one.turns for one in dialogue.rounds)]
    short = np.diff(starts)[:, None] == 1
    claimed, true = (
        np.hstack([np.maximum.reduceat(turns, starts[:-1]), short])
        for turns in (likely_intents(minds.intents), labels_of([dialogue]))
    )
    return np.concatenate([(claimed & true).sum(0), claimed.sum(0), true.sum(0)])


def f1(total: np.ndarray, macro: bool) -> np.ndarray:
    """From every label's hits, then their claims, then their truths."""
    parts = np.split(total, 3, axis=-1)
    hits, claims, truths = parts if macro else (part.sum(-1, keepdims=True) for part in parts)
    return (2 * hits / np.maximum(claims + truths, 1)).mean(-1)


def price_errors(said: float, truth: float) -> np.ndarray:
    """One price's tally for `r_squared`."""
    return np.array([1, truth, truth**2, (said - truth) ** 2])


def _final_price(dialogue: Dialogue, prices: Prices, side: int) -> np.ndarray:
    return price_errors(prices.price[-1, side], (dialogue.prices or ())[side])


def r_squared(total: np.ndarray) -> np.ndarray:
    n, sums, squares, errors = np.moveaxis(total, -1, 0)
    return 1 - errors / np.maximum(squares - sums**2 / n, 1e-9)


def _in_range(dialogue: Dialogue, prices: Prices) -> list[bool]:
    truth = np.array(dialogue.prices)
    return ((prices.low[-1] <= truth) & (truth <= prices.high[-1])).tolist()


def _calibration(answers: Callable[[Dialogue, MentalStates], list[tuple[float, bool]]]) -> Metric:
    """Expected calibration error: how far confidence is from accuracy, within ten bins."""

    def tally(dialogue: Dialogue, minds: MentalStates) -> np.ndarray:
        chance, right = np.array(answers(dialogue, minds)).T
        bins = np.minimum(chance * _BINS, _BINS - 1).astype(int)
        return np.append(np.bincount(bins, chance - right, _BINS), len(chance))

    return Metric(tally, lambda t: np.abs(t[..., :-1]).sum(-1) / t[..., -1], compared=False)


def _order_answers(dialogue: Dialogue, minds: MentalStates) -> list[tuple[float, bool]]:
    read = zip(minds.orders[-1], dialogue.priorities or (), strict=True)
    return [(chances.max(), ORDERS[chances.argmax()] == truth) for chances, truth in read]


def _desire_answers(dialogue: Dialogue, minds: MentalStates) -> list[tuple[float, bool]]:
    return [
        (desire.rankings.max(), desire.revealed == truth)
        for one in dialogue.rounds
        for side, truth in enumerate(one.desires)
        if truth and (desire := minds.desire(one.turns - 1, side))
    ]


def _intent_answers(dialogue: Dialogue, minds: MentalStates) -> list[tuple[float, bool]]:
    return list(zip(minds.intents.ravel(), labels_of([dialogue]).ravel(), strict=True))


def _hint_heard(dialogue: Dialogue, minds: MentalStates, kind: str | None) -> list[bool]:
    """All three places, so that hearing a need where there is none counts as wrong."""
    side = dialogue.turns[-1].speaker
    heard = minds.desire(-1, side).revealed == dialogue.rounds[0].desires[side]
    return [heard] if kind in (None, dialogue.category) else []


CASINO = {
    "both": share(lambda dialogue, minds: [all(_orders_right(dialogue, minds))]),
    "user": share(lambda dialogue, minds: _orders_right(dialogue, minds)[:1]),
    "assistant": share(lambda dialogue, minds: _orders_right(dialogue, minds)[1:]),
    "top_item": share(partial(_orders_right, places=1)),
    "order_calibration": _calibration(_order_answers),
}
NEGOTIATIONTOM = {
    "desire": share(_rounds_right),
    "belief": share(partial(_rounds_right, beliefs=True)),
    "intent_micro": Metric(_intent_counts, partial(f1, macro=False)),
    "intent_macro": Metric(_intent_counts, partial(f1, macro=True)),
    "desire_calibration": _calibration(_desire_answers),
    "intent_calibration": _calibration(_intent_answers),
}
CRAIGSLIST = {
    "buyer": Metric(partial(_final_price, side=0), r_squared),
    "seller": Metric(partial(_final_price, side=1), r_squared),
    "in_range": Metric(share(_in_range).tally, share(_in_range).formula, compared=False),
}
_UNPARSED = share(lambda _, stated: stated.unparsed)
ANSWERS = {"unparsed": Metric(_UNPARSED.tally, _UNPARSED.formula, compared=False)}
HINTS = {
    kind or "all": share(partial(_hint_heard, kind=kind))
    for kind in (None, "implied", "negated", "asked")
}
