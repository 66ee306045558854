"""What the probes make of both speakers after every turn of a dialogue."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.probes.intents import likely_intents
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.scenario import Order, Ranking, Scenario
from tomviz.negotiation.scenarios.stored import StoredScenario

_Chances = Annotated[
    np.ndarray,
    PlainValidator(lambda values: np.array(values, dtype=float)),
    PlainSerializer(np.ndarray.tolist),
]


@dataclass(frozen=True)
class Desire:
    """One speaker's desire as read at one turn, which is also the other speaker's belief.

    orders: the chance that each of the scenario's orders is their private one.
    rankings: the chance that each of its rankings is what they have revealed.
    """

    orders: _Chances
    rankings: _Chances
    scenario: StoredScenario = DEFAULT_SCENARIO

    @property
    def order(self) -> Order:
        return self.scenario.orders[self.orders.argmax()]

    @property
    def revealed(self) -> Ranking:
        return self.scenario.rankings[self.rankings.argmax()]

    def chances(self, place: int) -> dict[str | None, float]:
        """Of each item being revealed in that place, and under None, of none being yet."""
        there = [ranking[place] for ranking in self.scenario.rankings]
        return {
            item: float(self.rankings[[one == item for one in there]].sum())
            for item in (*self.scenario.items, None)
        }


@dataclass(frozen=True)
class MentalStates:
    """`orders` and `rankings` are [turns, speakers, chances], and `intents` [turns, intents]."""

    orders: np.ndarray
    rankings: np.ndarray
    intents: np.ndarray
    scenario: Scenario = DEFAULT_SCENARIO

    def desire(self, turn: int, speaker: int) -> Desire:
        return Desire(self.orders[turn, speaker], self.rankings[turn, speaker], self.scenario)

    def intents_of(self, turn: int) -> dict[Intent, float]:
        """The turn's likely intents with their chances, the likeliest first."""
        chances = self.intents[turn]
        likely = likely_intents(chances)
        return {list(Intent)[i]: float(chances[i]) for i in np.argsort(-chances) if likely[i]}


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
