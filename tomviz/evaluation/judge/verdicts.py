"""Pairs of replies to one turn, and win rates from the verdicts on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from tomviz.core.intervals import Estimate, draws_of, estimate, rate
from tomviz.evaluation.judge.turns import LABELS, LabelledTurn
from tomviz.negotiation.steering.method import METHODS, PLAIN, treatments
from tomviz.negotiation.steering.vectors import RANDOM_DIRECTION

ALL = "all"
KEY = ["dialogue", "turn", "entrant", "versus"]

Match = tuple[str, str]
"""The names of two treatments. An outcome is that of the first."""


class Outcome(StrEnum):
    WIN = "win"
    LOSS = "loss"
    TIE = "tie"
    FAILURE = "failure"

    @classmethod
    def of(cls, lead: float) -> "Outcome":
        return cls.WIN if lead > 0 else cls.LOSS if lead < 0 else cls.TIE


@dataclass(frozen=True)
class Pair:
    turn: LabelledTurn
    match: Match
    texts: tuple[str, str]

    @property
    def key(self) -> tuple[str, int, str, str]:
        return *self.turn.key, *self.match


def every_match() -> list[Match]:
    """Each treatment faces the plain agent, and each method with a strength a random direction."""
    matches = [(name, PLAIN.name) for name in treatments() if name != PLAIN.name]
    return matches + [(m.name, RANDOM_DIRECTION.name) for m in METHODS.values() if m.has_strength]


def matches_in(figures: pd.DataFrame) -> list[Match]:
    return list(dict.fromkeys(zip(figures["entrant"], figures["versus"], strict=True)))


def pairs_of(
    replies: pd.DataFrame, chosen: Iterable[LabelledTurn], matches: Sequence[Match]
) -> list[Pair]:
    said = replies.set_index(["dialogue", "turn", "entrant"])["text"].to_dict()
    return [
        Pair(turn, (one, other), (said[*turn.key, one], said[*turn.key, other]))
        for turn in chosen
        for one, other in matches
    ]


def verdict_table(pairs: Iterable[Pair], outcomes: Iterable[Outcome]) -> pd.DataFrame:
    rows = [(*pair.key, str(outcome)) for pair, outcome in zip(pairs, outcomes, strict=True)]
    return pd.DataFrame(rows, columns=[*KEY, "outcome"])


def win_rates(verdicts: pd.DataFrame, chosen: Sequence[LabelledTurn]) -> pd.DataFrame:
    """Each match's outcomes and win / (win + loss), for each label and for ALL together.

    A label's interval is Wilson's. ALL's resamples dialogues, since most give it several turns.
    """
    labels = {turn.key: turn.label for turn in chosen}
    keys = zip(verdicts["dialogue"], verdicts["turn"], strict=True)
    counted = verdicts.assign(
        label=[labels[key] for key in keys],
        **{str(outcome): verdicts["outcome"] == outcome for outcome in Outcome},
    )
    rows = []
    for (name, versus), match in counted.groupby(["entrant", "versus"], sort=False):
        for label in (*LABELS, ALL):
            own = match if label == ALL else match[match["label"] == label]
            totals = {str(outcome): int(own[outcome].sum()) for outcome in Outcome}
            found = _win_rate(own[own["win"] | own["loss"]], resample=label == ALL)
            names = {"entrant": name, "versus": versus, "label": label}
            rows.append(names | totals | vars(found))
    return pd.DataFrame(rows)


def _win_rate(decided: pd.DataFrame, resample: bool) -> Estimate:
    if decided.empty:
        return Estimate(np.nan, 0.0, 1.0, 0)
    tallies = decided.groupby("dialogue")[["win", "loss"]].sum().to_numpy(float)
    # Where all dialogues agree, every resample would too, and claim certainty.
    if not resample or np.ptp(tallies[:, 0] / tallies.sum(1)) == 0:
        return rate(decided["win"])
    return estimate(draws_of(tallies, lambda t: t[:, 0] / t.sum(1)), len(decided))
