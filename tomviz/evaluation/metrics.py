"""Every metric, as counts that add up over answers and a formula on their sum.

In that form any of them can be resampled by conversation, and two methods compared on equal draws.
An `Item` holds marked answers beside their truths, and `Scores` are what items add up to.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tomviz.core.intervals import Estimate, draws_of, estimate, net_rate, rate
from tomviz.errors import TomvizError

MAIN, CONTROL = "main", "accessible"

_BINS = 10

Average = Literal["micro", "macro", "weighted"]


@dataclass(frozen=True)
class Tally:
    """What `n` answers contribute to a metric. `formula` takes counts along its last axis."""

    formula: Callable[[np.ndarray], np.ndarray]
    counts: np.ndarray
    n: int = 1

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.formula, self.counts + other.counts, self.n + other.n)


Tallies = Mapping[str, Tally]
"""By the name of each metric."""


def share(*outcomes: float) -> Tally:
    """The mean of outcomes that are each true, false or in between."""
    return ratio(sum(outcomes), len(outcomes))


def ratio(part: float, whole: int) -> Tally:
    """A mean whose sum and count are already known."""
    return Tally(_mean, np.array([part, whole]), whole)


def f1(claimed: ArrayLike, true: ArrayLike, average: Average) -> Tally:
    """Both say which labels apply, [answers, labels]. `average` is as in scikit-learn."""
    claims, truths = np.array(claimed, bool), np.array(true, bool)
    counts = np.hstack([claims & truths, claims, truths]).sum(0)
    return Tally(partial(_f1, average=average), counts, len(truths))


def r_squared(said: float, truth: float) -> Tally:
    return Tally(_r_squared, np.array([1, truth, truth**2, (said - truth) ** 2]))


def calibration(answers: Iterable[tuple[float, bool]]) -> Tally:
    """Expected calibration error, in ten bins, from each answer's confidence and rightness."""
    chance, right = np.array(list(answers)).T
    bins = np.minimum(chance * _BINS, _BINS - 1).astype(int)
    gaps = np.append(np.bincount(bins, chance - right, _BINS), len(chance))
    return Tally(lambda t: np.abs(t[..., :-1]).sum(-1) / t[..., -1], gaps, len(chance))


def by_metric(many: Sequence[Tallies]) -> dict[str, list[Tally]]:
    return {metric: [tallies[metric] for tallies in many] for metric in many[0]}


def total(tallies: Iterable[Tally]) -> Tally:
    return reduce(add, tallies)


def figure(tallies: Sequence[Tally], versus: Sequence[Tally] = ()) -> Estimate:
    """From a tally for each conversation. With another method's, it is the paired difference."""
    n = sum(tally.n > 0 for tally in tallies)
    found = estimate(draws(tallies) - (draws(versus) if versus else 0), n)
    # Where all conversations are right, wrong or tied alike, resampling would claim certainty.
    if n and tallies[0].formula is _mean and found.low == found.high and found.value in (-1, 0, 1):
        return (net_rate if versus else rate)([found.value] * n)
    return found


def draws(tallies: Sequence[Tally]) -> np.ndarray:
    """The metric's value, and then its value on each resample of `tallies`."""
    return draws_of(np.array([tally.counts for tally in tallies], float), tallies[0].formula)


def pooled(tallies: Sequence[tuple[str | int, Tally]]) -> Estimate:
    """In percent, unless it is R². The tallies of one conversation are resampled together."""
    grouped = defaultdict(list)
    for conversation, tally in tallies:
        grouped[conversation].append(tally)
    sums = [total(grouped[conversation]) for conversation in sorted(grouped)]
    whole = total(sums)
    if whole.formula is _r_squared:
        if len({tally.counts[1] for _, tally in tallies}) == 1:
            raise TomvizError("R² needs true prices that differ. Score more answers at once.")
        return replace(figure(sums), n=whole.n)
    return replace(in_percent(figure(sums)), n=whole.n)


def in_percent(found: Estimate) -> Estimate:
    return Estimate(100 * found.value, 100 * found.low, 100 * found.high, found.n)


def _mean(counts: np.ndarray) -> np.ndarray:
    return counts[..., 0] / np.maximum(counts[..., 1], 1)


def _f1(counts: np.ndarray, average: Average) -> np.ndarray:
    parts = np.split(counts, 3, axis=-1)
    hits, claims, truths = (p.sum(-1, keepdims=True) if average == "micro" else p for p in parts)
    each = 2 * hits / np.maximum(claims + truths, 1)
    return np.average(each, axis=-1, weights=truths if average == "weighted" else None)


def _r_squared(counts: np.ndarray) -> np.ndarray:
    n, sums, squares, errors = np.moveaxis(counts, -1, 0)
    return 1 - errors / np.maximum(squares - sums**2 / n, 1e-9)


@dataclass(frozen=True)
class Line:
    """One question. `metrics` are those that it counts in, and `right` is None if it's a matter of
    degree. `clashes` say how it contradicts the same method's other answers."""

    asked: str
    said: str
    truth: str
    right: bool | None
    metrics: frozenset[str]
    clashes: tuple[str, ...] = ()
    reasoning: str = ""


@dataclass(frozen=True)
class Audience:
    """Who heard the information and who `missed` it. `away` are the turns that `leaver` missed."""

    heard: tuple[str, ...]
    missed: tuple[str, ...]
    leaver: str
    away: range
    summary: str


@dataclass(frozen=True)
class Item:
    """The questions that must all be right together: a dialogue's, a round's or a set's.

    `unparsed` names what couldn't be read. Each `group` is scored apart, and a `subgroup` also gets
    its own ALL. Where one `response` answers every line, it is here with its `reasoning`.
    """

    id: str
    conversation: str | int
    context: str
    lines: tuple[Line, ...]
    tallies: Tallies
    unparsed: tuple[str, ...] = ()
    group: str = MAIN
    subgroup: str = ""
    response: str = ""
    reasoning: str = ""
    audience: Audience | None = None

    def lines_in(self, metric: str) -> list[Line]:
        return [line for line in self.lines if metric in line.metrics]

    def passes(self, metric: str) -> bool:
        return all(line.right is not False for line in self.lines_in(metric))

    @property
    def contradicts_itself(self) -> bool:
        return any(line.clashes for line in self.lines)


@dataclass(frozen=True)
class Scores:
    """Of `n` answers, in the papers' units. `unparsed` counts, by field, what couldn't be read."""

    n: int
    figures: dict[str, Estimate]
    unparsed: Counter[str]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, items: Sequence[Item], n: int = 0, notes: Sequence[str] = ()) -> "Scores":
        figures = {
            metric: pooled(own)
            for metric in items[0].tallies
            if (own := [(i.conversation, i.tallies[metric]) for i in items if i.tallies[metric].n])
        }
        unparsed = Counter(name for item in items for name in item.unparsed)
        return cls(n or len(items), figures, unparsed, tuple(notes))
