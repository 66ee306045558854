"""A negotiation between two speakers, with whatever is known of their mental states."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import scenario_checksum
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import (
    Mention,
    Order,
    Ranking,
    Scenario,
    items_in,
    numbers_in,
)
from tomviz.storage import digest
from tomviz.store.migrations import SCENARIO_CHECKSUMS, spelled_rounds


class Intent(StrEnum):
    BUILD_RAPPORT = "build-rapport"
    CALLOUT_FAIRNESS = "callout-fairness"
    DESCRIBE_NEED = "describe-need"
    DISCOVER_PREFERENCE = "discover-preference"
    NO_INTENTION = "no-intention"
    NO_NEED = "no-need"
    PROMOTE_COORDINATION = "promote-coordination"
    SHOW_EMPATHY = "show-empathy"
    UNDERMINE_REQUIREMENTS = "undermine-requirements"


class Split(StrEnum):
    TRAIN = "train"
    VALID = "valid"
    TEST = "test"


@dataclass(frozen=True)
class Turn:
    """`intents` is None where the turn has no such label."""

    speaker: int
    text: str
    intents: frozenset[Intent] | None = None


@dataclass(frozen=True)
class Round:
    """What the first `turns` turns reveal of each speaker's desire, and of their belief.

    A belief is about the other speaker's desire. None marks a speaker who has no label here.
    """

    turns: int
    desires: tuple[Ranking | None, Ranking | None]
    beliefs: tuple[Ranking | None, Ranking | None]


@dataclass(frozen=True)
class Dialogue:
    """`priorities` and `prices` are each speaker's private truth, revealed or not.

    `deal` is what the first speaker got. `reasons` has each speaker's own reason for each of their
    priorities. A dialogue that two datasets share has the same id in both.
    """

    id: str
    turns: tuple[Turn, ...]
    speakers: tuple[str, str] = DEFAULT_SCENARIO.speakers
    scenario: Scenario = DEFAULT_SCENARIO
    split: Split = Split.TEST
    priorities: tuple[Order, Order] | None = None
    rounds: tuple[Round, ...] = ()
    prices: tuple[float, float] | None = None
    category: str | None = None
    deal: Share | None = None
    reasons: tuple[tuple[str, ...], ...] = ()

    @cached_property
    def mentions(self) -> list[Mention]:
        """Wherever a turn names one of the items or, if the talk is about a price, a number."""
        turns = enumerate(self.turns)
        if self.scenario.is_priced:
            return [one for i, turn in turns for one in numbers_in(turn.text, i)]
        return [one for i, turn in turns for one in items_in(turn.text, self.scenario, i)]

    @property
    def has_intents(self) -> bool:
        return self.turns[0].intents is not None

    @property
    def last_turns(self) -> dict[int, int]:
        """The index of each speaker's last turn, for those who have spoken."""
        return {turn.speaker: index for index, turn in enumerate(self.turns)}

    @property
    def checksum(self) -> str:
        turns = [(turn.speaker, turn.text, sorted(turn.intents or ())) for turn in self.turns]
        rounds = spelled_rounds([(one.turns, one.desires, one.beliefs) for one in self.rounds])
        # The checksums in stored results leave out the two scenarios of format 1.
        scenario = {scenario_checksum(self.scenario)} - {*SCENARIO_CHECKSUMS.values()}
        return digest(self.id, turns, self.split, self.priorities, rounds, self.prices, *scenario)

    def seen_by(self, side: int) -> "Dialogue":
        """Retold from one speaker's view, in which they are "You" and the other is "Them"."""
        return replace(self, speakers=("Them", "You") if side else ("You", "Them"))
