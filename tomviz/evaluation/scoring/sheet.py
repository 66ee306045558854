"""What every scorer has in common: questions to put, and a sheet of figures."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tomviz.data.answer_files import Answer
from tomviz.errors import TomvizError
from tomviz.intervals import Estimate, draws_of, estimate, rate


class Benchmark(StrEnum):
    CASINO = "casino"
    CRAIGSLIST = "craigslist"
    NEGOTIATIONTOM = "negotiationtom"
    FANTOM = "fantom"


@dataclass(frozen=True)
class Prompt:
    """All that whoever answers gets to see."""

    id: str
    context: str
    question: str


@dataclass(frozen=True)
class Sheet:
    """Figures in the papers' units. `unparsed` counts, by field, what was wrong for its form."""

    answers: int
    figures: Mapping[str, Estimate]
    unparsed: Counter[str]
    notes: tuple[str, ...] = ()


def pooled(
    tallies: Iterable[tuple[Hashable, ArrayLike]],
    formula: Callable[[np.ndarray], np.ndarray],
    scale: float = 100,
) -> Estimate:
    """A formula on the items' summed tallies. Those of one conversation are resampled together."""
    conversations, counts = zip(*tallies, strict=True)
    sums = pd.DataFrame(np.array(counts, float)).groupby(np.array(conversations)).sum()
    return estimate(scale * draws_of(sums.to_numpy(), formula), len(counts))


def average(values: Iterable[tuple[Hashable, float]]) -> Estimate:
    tallies = [(conversation, (value, 1)) for conversation, value in values]
    if {value for _, (value, _) in tallies} in ({0}, {1}):  # resampling would claim certainty
        found = rate([value for value, _ in dict(tallies).values()])
        return replace(in_percent(found), n=len(tallies))
    return pooled(tallies, lambda total: total[..., 0] / total[..., 1])


def in_percent(found: Estimate) -> Estimate:
    return Estimate(100 * found.value, 100 * found.low, 100 * found.high, found.n)


def check_ids(answers: Sequence[Answer], known: Mapping[str, object], benchmark: str) -> None:
    rows: dict[str, int] = {}
    for answer in answers:
        if answer.id not in known:
            raise TomvizError(
                f"Row {answer.row}: no question has the id {answer.id[:60]!r}. "
                f"`tomviz questions {benchmark}` lists them."
            )
        if (first := rows.setdefault(answer.id, answer.row)) != answer.row:
            raise TomvizError(f"Rows {first} and {answer.row} both answer {answer.id}. Keep one.")
