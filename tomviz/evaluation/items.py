"""Marked answers: each beside its truth and what it contradicts, and the scores they add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tomviz.core.intervals import Estimate
from tomviz.evaluation.metrics import Tallies, pooled

MAIN, CONTROL = "main", "accessible"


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
