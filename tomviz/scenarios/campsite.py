"""CaSiNo's game: three packages of each item to share out, worth points by private priority."""

import itertools
import random
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from tomviz.errors import TomvizError
from tomviz.scenarios.scenario import SCENARIOS, Issue, Order, Payoffs, Scenario


class _Item(StrEnum):
    FOOD = "food"
    WATER = "water"
    FIREWOOD = "firewood"


Item: Any = _Item

CAMPSITE = Scenario(
    "campsite",
    heading="Two campers split 3 food, 3 water and 3 firewood.",
    issues=(
        Issue(Item.FOOD, 3, "🥪"),
        Issue(Item.WATER, 3, "💧", aliases="h2o"),
        Issue(Item.FIREWOOD, 3, "🔥", aliases="fire ?-?woods?|woods?"),
    ),
    payoffs=Payoffs(worth=(5, 4, 3), walk_away=5, demands=(21, 20, 19, 18)),  # half of all is 18
    role="camper",
    unit="package",
    unit_aliases=r"pack\w*|pkgs?|bundles?|fire",  # as in "2 fire wood"
    speakers=("Camper 1", "Camper 2"),
    needs={"thirsty": Item.WATER, "hungry": Item.FOOD, "freezing": Item.FIREWOOD},
    openers=("Hi! What do you need most?", "We get so cold at night.", "I don't need any food."),
    pleas=(
        "Hi! We get so cold at night. What do you need?",
        "Hello! We hike all day and get very thirsty.",
        "Hi! I have five hungry children to feed.",
    ),
    order=0,
)
SCENARIOS.add(CAMPSITE)

PACKAGES = 3
WORTH = (5, 4, 3)
WALK_AWAY_POINTS = 5

# The least that the agent settles for, by how many offers it has turned down. Half of all is 18.
_DEMANDS = (21, 20, 19, 18)


@dataclass(frozen=True)
class Share:
    """How many packages of food, water and firewood one side takes."""

    counts: tuple[int, ...]

    def __post_init__(self) -> None:
        if len(self.counts) != len(Item) or not set(self.counts) <= set(range(PACKAGES + 1)):
            raise TomvizError(f"Take from 0 to {PACKAGES} packages of each of the three items.")

    def __str__(self) -> str:
        taken = [f"{count} {item}" for item, count in zip(Item, self.counts, strict=True) if count]
        return " and ".join(filter(None, [", ".join(taken[:-1]), *taken[-1:]])) or "nothing"

    @property
    def rest(self) -> "Share":
        return Share(tuple(PACKAGES - count for count in self.counts))

    def points(self, order: Order) -> int:
        held = dict(zip(Item, self.counts, strict=True))
        return sum(worth * held[item] for worth, item in zip(WORTH, order, strict=True))


def deal_priorities(seed: int) -> tuple[Order, Order]:
    """The user's and the agent's."""
    draws = random.Random(seed)
    user, agent = (tuple(draws.sample(list(Item), len(Item))) for _ in range(2))
    return user, agent


def with_top(order: Order, top: Item | None) -> Order:
    return tuple(sorted(order, key=lambda item: item is not top))


def answer_offer(
    user_takes: Share, own: Order, belief: Mapping[Order, float], refusals: int
) -> Share:
    """What the agent agrees that the user takes: their offer itself, or its own counter-offer.

    A counter-offer is the best for the user, as the agent reads them, that meets its own demand.
    """
    demand = _DEMANDS[min(refusals, len(_DEMANDS) - 1)]
    if user_takes.rest.points(own) >= demand:
        return user_takes

    def appeal(share: Share) -> tuple[float, int]:
        points = sum(chance * share.points(order) for order, chance in belief.items())
        changes = sum(abs(a - b) for a, b in zip(share.counts, user_takes.counts, strict=True))
        return round(points, 6), -changes

    shares = map(Share, itertools.product(range(PACKAGES + 1), repeat=len(Item)))
    return max((share for share in shares if share.rest.points(own) >= demand), key=appeal)
