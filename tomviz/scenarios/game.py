"""The rules of sharing out a scenario's items, which are worth points by private priority."""

import itertools
import random
from collections.abc import Mapping
from dataclasses import dataclass

from tomviz.errors import TomvizError
from tomviz.scenarios.scenario import Order, Scenario, listed


@dataclass(frozen=True)
class Share:
    """How many units of each of a scenario's items one side takes."""

    counts: tuple[int, ...]


@dataclass(frozen=True)
class Game:
    scenario: Scenario

    def checked(self, share: Share) -> Share:
        if share not in self.shares():
            whole = self.in_words(Share(tuple(issue.units for issue in self.scenario.issues)))
            raise TomvizError(f"Take from 0 to all of each item. There are {whole}.")
        return share

    def shares(self) -> list[Share]:
        counts = itertools.product(*(range(issue.units + 1) for issue in self.scenario.issues))
        return list(map(Share, counts))

    def rest(self, share: Share) -> Share:
        """What it leaves for the other side."""
        taken = zip(self.scenario.issues, share.counts, strict=True)
        return Share(tuple(issue.units - count for issue, count in taken))

    def points(self, share: Share, order: Order) -> int:
        held, worths = self._held(share), self.scenario.payoffs.worth
        return sum(worth * held[item] for worth, item in zip(worths, order, strict=True))

    def in_words(self, share: Share) -> str:
        return listed([f"{n} {item}" for item, n in self._held(share).items() if n]) or "nothing"

    def deal_priorities(self, seed: int) -> tuple[Order, Order]:
        """The user's and the agent's."""
        draws, items = random.Random(seed), self.scenario.items
        user, agent = (tuple(draws.sample(items, len(items))) for _ in range(2))
        return user, agent

    def answer_offer(
        self, user_takes: Share, own: Order, belief: Mapping[Order, float], refusals: int
    ) -> Share:
        """What the agent agrees that the user takes: their offer itself, or its counter-offer.

        A counter-offer is the best for the user, as the agent reads them, that meets its demand.
        """
        demands = self.scenario.payoffs.demands
        demand = demands[min(refusals, len(demands) - 1)]
        agreeable = [one for one in self.shares() if self.points(self.rest(one), own) >= demand]
        if self.checked(user_takes) in agreeable:
            return user_takes

        def appeal(share: Share) -> tuple[float, int]:
            points = sum(chance * self.points(share, order) for order, chance in belief.items())
            changes = sum(abs(a - b) for a, b in zip(share.counts, user_takes.counts, strict=True))
            return round(points, 6), -changes

        return max(agreeable or self.shares()[:1], key=appeal)

    def _held(self, share: Share) -> dict[str, int]:
        return dict(zip(self.scenario.items, share.counts, strict=True))


def with_top(order: Order, top: str | None) -> Order:
    return tuple(sorted(order, key=lambda item: item != top))
