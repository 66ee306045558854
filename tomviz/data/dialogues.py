"""A negotiation between two speakers, with whatever is known of their minds."""

from dataclasses import dataclass
from enum import StrEnum

from tomviz.storage import digest


class Item(StrEnum):
    FOOD = "food"
    WATER = "water"
    FIREWOOD = "firewood"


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


class Scene(StrEnum):
    """Campers share out items. In a bargain, speaker 0 buys and speaker 1 sells."""

    CAMPSITE = "campsite"
    BARGAIN = "bargain"


class Split(StrEnum):
    TRAIN = "train"
    VALID = "valid"
    TEST = "test"


Order = tuple[Item, ...]
"""All three items, the most wanted first."""

Ranking = tuple[Item | None, ...]
"""An order as far as the talk has revealed it: None in each place that it hasn't."""

UNREVEALED: Ranking = (None, None, None)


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

    A dialogue that two datasets share has the same id in both.
    """

    id: str
    turns: tuple[Turn, ...]
    speakers: tuple[str, str] = ("Camper 1", "Camper 2")
    scene: Scene = Scene.CAMPSITE
    split: Split = Split.TEST
    priorities: tuple[Order, Order] | None = None
    rounds: tuple[Round, ...] = ()
    prices: tuple[float, float] | None = None
    category: str | None = None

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
        return digest(self.id, turns, self.split, self.priorities, repr(self.rounds), self.prices)
