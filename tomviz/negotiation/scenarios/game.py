"""The rules of a game, which shares out items or settles a price, and each outcome's points."""

import itertools
import random
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tomviz.core.text import listed
from tomviz.errors import TomvizError
from tomviz.negotiation.scenarios.scenario import Listing, Order, Scenario

MAX_PRICE = 10_000_000

Counts = tuple[int | None, ...]
"""A share's counts, with None for each item that is left open."""


@dataclass(frozen=True)
class Share:
    """How many units of each of a scenario's items one side takes. In a haggle, it is the price."""

    counts: tuple[int, ...]


@dataclass(frozen=True)
class Game:
    scenario: Scenario

    def allows(self, share: Share) -> bool:
        wholes = self.whole.counts
        pairs = zip(share.counts, wholes, strict=False)
        return len(share.counts) == len(wholes) and all(n in range(most + 1) for n, most in pairs)

    def checked(self, share: Share) -> Share:
        if not self.allows(share):
            whole = self.in_words(self.whole)
            raise TomvizError(f"Take from 0 to all of each item. There are {whole}.")
        return share

    def shares(self) -> list[Share]:
        counts = itertools.product(*(range(issue.units + 1) for issue in self.scenario.issues))
        return list(map(Share, counts))

    def rest(self, share: Share) -> Share:
        """What it leaves for the other side."""
        taken = zip(self.scenario.issues, share.counts, strict=True)
        return Share(tuple(issue.units - count for issue, count in taken))

    def turned(self, counts: Counts) -> Counts:
        """The same, where some items may be left open."""
        taken = zip(self.scenario.issues, counts, strict=True)
        return tuple(None if count is None else issue.units - count for issue, count in taken)

    @property
    def whole(self) -> Share:
        return Share(tuple(issue.units for issue in self.scenario.issues))

    def points(self, share: Share, order: Order) -> int:
        return int(worth_of_each(self.scenario, order) @ share.counts)

    def in_words(self, share: Share) -> str:
        held = zip(self.scenario.issues, share.counts, strict=True)
        return listed([issue.counted(n) for issue, n in held if n]) or "nothing"

    def both_ways(self, takes: Share) -> str:
        """A whole offer, as whoever `takes` that would say it."""
        return f"I take {self.in_words(takes)}, and you get {self.in_words(self.rest(takes))}"

    def deal_priorities(self, seed: int) -> tuple[Order, Order]:
        """The user's and the agent's."""
        draws, items = random.Random(seed), self.scenario.items
        user, agent = (tuple(draws.sample(items, len(items))) for _ in range(2))
        return user, agent


@dataclass(frozen=True)
class Stakes:
    """The most that the buyer would pay for a listing, and the least that the seller would take."""

    listing: Listing
    ceiling: int
    floor: int


class Haggle(Game):
    """Each side's points are the dollars by which the price is inside its limit."""

    def allows(self, share: Share) -> bool:
        return len(share.counts) == 1 and 0 < share.counts[0] <= MAX_PRICE

    def checked(self, share: Share) -> Share:
        if not self.allows(share):
            raise TomvizError(f"Name a price from $1 to ${MAX_PRICE:,}.")
        return share

    def rest(self, share: Share) -> Share:
        return share

    def turned(self, counts: Counts) -> Counts:
        return counts

    def in_words(self, share: Share) -> str:
        return f"${share.counts[0]:,}"

    def both_ways(self, takes: Share) -> str:
        return f"we settle on {self.in_words(takes)}"

    def deal_stakes(self, seed: int) -> Stakes:
        draws = random.Random(seed)
        listing = draws.choice(self.scenario.listings)
        shares = (draws.uniform(0.8, 0.95), draws.uniform(0.55, 0.75))
        ceiling, floor = (round_price(share * listing.price, listing) for share in shares)
        return Stakes(listing, ceiling, floor)


def game_of(scenario: Scenario) -> Game:
    return Haggle(scenario) if scenario.is_priced else Game(scenario)


def round_price(price: float, listing: Listing) -> int:
    step = 5 * 10 ** max(len(str(listing.price)) - 3, 0)
    return round(price / step) * step


def with_top(order: Order, top: str | None) -> Order:
    return tuple(sorted(order, key=lambda item: item != top))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """For an agent with one order. `shares` are what the other side takes.

    own: [shares], the agent's points.
    other: [orders, shares], the other side's, under each order that they might have.
    optimal: [orders, shares], whether no split is better for one and as good for the other.
    """

    shares: list[Share]
    own: np.ndarray
    other: np.ndarray
    optimal: np.ndarray


@lru_cache(maxsize=16)
def outcomes_for(scenario: Scenario, order: Order) -> Outcomes:
    game = Game(scenario)
    shares = game.shares()
    counts = np.array([share.counts for share in shares])
    worths = worths_by_order(scenario)
    own, other = (game.whole.counts - counts) @ worth_of_each(scenario, order), worths @ counts.T
    return Outcomes(shares, own, other, np.array([_pareto(own, points) for points in other]))


def worth_of_each(scenario: Scenario, order: Order) -> np.ndarray:
    """Points for a unit of each of the scenario's items."""
    return np.array([scenario.payoffs.worth[order.index(item)] for item in scenario.items])


def worths_by_order(scenario: Scenario) -> np.ndarray:
    """[orders, items]"""
    return np.array([worth_of_each(scenario, order) for order in scenario.orders])


def _pareto(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    levels, level = np.unique(own, return_inverse=True)
    best = np.full(len(levels) + 1, -np.inf)
    np.maximum.at(best, level, other)
    best_from = np.maximum.accumulate(best[::-1])[::-1]
    return (other == best[level]) & (other > best_from[level + 1])
