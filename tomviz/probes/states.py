"""What a reader makes of both speakers after every turn of a dialogue."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from tomviz.data.dialogues import Intent, Item, Order, Ranking
from tomviz.probes.intents import likely_intents
from tomviz.probes.rankings import ORDERS, RANKINGS

_Chances = Annotated[
    np.ndarray,
    PlainValidator(lambda values: np.array(values, dtype=float)),
    PlainSerializer(np.ndarray.tolist),
]


@dataclass(frozen=True)
class Desire:
    """One speaker's desire as read at one turn, which is also the other speaker's belief.

    orders: [6], the chance that each of ORDERS is their private one.
    rankings: [13], the chance that each of RANKINGS is what they have revealed.
    """

    orders: _Chances
    rankings: _Chances

    @property
    def order(self) -> Order:
        return ORDERS[self.orders.argmax()]

    @property
    def revealed(self) -> Ranking:
        return RANKINGS[self.rankings.argmax()]

    def chances(self, place: int) -> dict[Item | None, float]:
        """Of each item being revealed in that place, and under None, of none being yet."""
        return {
            item: float(self.rankings[[ranking[place] is item for ranking in RANKINGS]].sum())
            for item in (*Item, None)
        }


@dataclass(frozen=True)
class MentalStates:
    """orders: [turns, speakers, 6]. rankings: [turns, speakers, 13]. intents: [turns, 9]."""

    orders: np.ndarray
    rankings: np.ndarray
    intents: np.ndarray

    def desire(self, turn: int, speaker: int) -> Desire:
        return Desire(self.orders[turn, speaker], self.rankings[turn, speaker])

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
