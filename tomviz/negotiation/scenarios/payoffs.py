"""Every split's points under every order, and which splits can't be bettered for both sides."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tomviz.negotiation.scenarios.game import Game, Share
from tomviz.negotiation.scenarios.scenario import Order, Scenario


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
