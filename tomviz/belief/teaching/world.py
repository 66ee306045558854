"""A simulated world: one fact, who is there when it changes, and what each of them believes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import permutations
from typing import NamedTuple, Self

Mind = tuple[str, ...]
"""("Ann",) is what Ann believes, and ("Ann", "Ben") is what she thinks that Ben believes."""


class Kind(StrEnum):
    HERE = "here"
    """They are at the scene. Arriving shows them nothing that is hidden."""
    GONE = "gone"
    """They can't perceive the scene, and the others know it."""
    HIDES = "hides"
    """They perceive the scene, and the others think that they can't."""
    SET = "set"
    """The fact takes the state, before those who are named, or else before all who are there."""
    SEES = "sees"
    """They find out together how things are."""
    TELLS = "tells"
    """The first says that the state holds, truly or not, and the others believe it."""
    INSISTS = "insists"
    """The first says something that the others, who have seen more, don't believe."""
    ASSUMES = "assumes"
    """They take the state from a label or a sign, as those who are there can tell."""


NOBODY = ("nobody",)


class Event(NamedTuple):
    kind: Kind
    people: tuple[str, ...] = ()
    state: int = 0


@dataclass
class World:
    """States are numbered. A mind is in `beliefs` only where a reader could tell what it holds."""

    state: int | None = None
    first: int | None = None
    present: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    beliefs: dict[Mind, int] = field(default_factory=dict)

    @classmethod
    def after(cls, events: Iterable[Event]) -> Self:
        world = cls()
        for event in events:
            world.undergo(event)
        return world

    def undergo(self, event: Event) -> None:
        kind, people, state = event
        match kind:
            case Kind.HERE | Kind.GONE | Kind.HIDES:
                self.present -= {*people}
                self.hidden -= {*people}
                {Kind.HERE: self.present, Kind.HIDES: self.hidden}.get(kind, set()).update(people)
            case Kind.SET:
                self.state, self.first = state, state if self.first is None else self.first
                witnesses = () if people == NOBODY else people or sorted(self.present)
                self._share(witnesses, state)
                for spy in sorted(self.hidden - {*witnesses}):
                    self.beliefs[spy,] = state
                    self.beliefs |= {(spy, seen): state for seen in witnesses}
            case Kind.SEES if self.state is not None:
                self._learn(people, self.state)
            case Kind.TELLS:
                self._tell(people[0], people[1:], state)
            case Kind.INSISTS:
                for listener in people[1:]:
                    self.beliefs.pop((people[0], listener), None)
            case Kind.ASSUMES:
                for one in people:
                    self.beliefs[one,] = state
                    self.beliefs |= {(other, one): state for other in sorted(self.present - {one})}

    def _learn(self, people: Sequence[str], state: int) -> None:
        for one in people:
            if self.beliefs.get((one,), state) != state:
                self._forget_what_is_in_doubt(one)
        self._share(people, state)

    def _share(self, people: Sequence[str], state: int) -> None:
        self.beliefs |= dict.fromkeys([*permutations(people, 1), *permutations(people, 2)], state)

    def _tell(self, speaker: str, listeners: Sequence[str], state: int) -> None:
        self._learn(listeners, state)
        for one in listeners:
            self.beliefs |= {(speaker, one): state, (one, speaker): state}

    def _forget_what_is_in_doubt(self, surprised: str) -> None:
        """Someone who finds that things have changed may guess who else knows, or may not."""
        for mind in [mind for mind in self.beliefs if len(mind) == 2 and mind[0] == surprised]:
            if self.beliefs.get(mind[1:]) != self.beliefs[mind]:
                del self.beliefs[mind]
