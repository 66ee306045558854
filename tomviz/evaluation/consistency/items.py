"""The items behind a score: each answer beside its truth, and the answers that it contradicts."""

from collections.abc import Iterable
from dataclasses import dataclass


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
class Room:
    """Who heard the information and who `missed` it. `away` are the turns that `leaver` missed."""

    heard: tuple[str, ...]
    missed: tuple[str, ...]
    leaver: str
    away: range
    summary: str


@dataclass(frozen=True)
class Item:
    """The questions that must all be right together: a dialogue's, a round's or a set's.

    Where one `response` answers them all, it is here with its `reasoning`.
    """

    id: str
    conversation: str
    context: str
    lines: tuple[Line, ...]
    response: str = ""
    reasoning: str = ""
    room: Room | None = None

    def lines_in(self, metric: str) -> list[Line]:
        return [line for line in self.lines if metric in line.metrics]

    def passes(self, metric: str) -> bool:
        return all(line.right is not False for line in self.lines_in(metric))

    @property
    def contradicts_itself(self) -> bool:
        return any(line.clashes for line in self.lines)


def behind(items: Iterable[Item], metric: str) -> list[Item]:
    return [item for item in items if item.lines_in(metric)]
