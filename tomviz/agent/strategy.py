"""The rules that say whether the agent accepts an offer, and which offers it may make."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tomviz.scenarios.game import Counts, Haggle, Share, round_price
from tomviz.scenarios.payoffs import Outcomes, outcomes_for
from tomviz.scenarios.scenario import Order, Scenario

_NEAR_THE_BEST = 0.95  # of the best offer's value, for the model to be given the choice
_MOST_OPTIONS = 4
_WASTEFUL = 0.4  # of a split's value, where a better one for both sides exists
_HOPE, _SPREAD = 0.55, 0.04  # what the user is taken to want, as shares of the most points
_SURE_OF_BETTER = 0.6
_HOLDS = 0.6  # of the gap between a seller's price and its aim, after each refusal
_PATIENCE = 4  # refusals, after which a seller takes anything above its floor


@dataclass(frozen=True, eq=False)
class Position:
    """Where a game stands. All shares and counts are what the user would take.

    `offered` are the agent's offers so far, `asked` the user's earlier ones, and `refusals` counts
    how often the user has turned the agent down. `belief` is the chance of each order being the
    user's, and in a haggle `price` is what they are read as hoping to pay.
    """

    scenario: Scenario
    seed: int
    order: Order
    belief: np.ndarray
    price: float | None
    offered: tuple[Share, ...]
    asked: tuple[Share, ...]
    refusals: int


@dataclass(frozen=True)
class Decision:
    """`options` are the offers that it may make, the best first. They `grant` the user's wish, or
    `improve` on it for both sides, or else counter it."""

    options: tuple[Share, ...]
    grants: bool = False
    improves: bool = False


def decide(position: Position, wish: Counts | None) -> Decision:
    """`wish` is the user's offer, if they have just made one."""
    if position.scenario.is_priced:
        return _haggle(position, wish[0] if wish else None)
    outcomes, demands = (
        outcomes_for(position.scenario, position.order),
        position.scenario.payoffs.demands,
    )
    offered = [outcomes.shares.index(share) for share in position.offered]
    demand = min(
        [
            demands[min(position.refusals, len(demands) - 1)],
            outcomes.own.max(),
            *outcomes.own[offered],
        ]
    )
    values = _values(outcomes, position) * (outcomes.own >= demand)
    # It never goes back on a concession, and tries something new while it can.
    fresh = outcomes.own <= min(outcomes.own[offered], default=np.inf)
    fresh[offered] = False
    if wish and (granting := _granting(outcomes, wish) & (values > 0)).any():
        if None in wish:
            return Decision(_best(outcomes, values * _nearest(outcomes, granting, position)), True)
        return _accept_or_improve(outcomes, position, int(granting.argmax()))
    return Decision(_best(outcomes, values * fresh if (values * fresh).any() else values))


def _values(outcomes: Outcomes, position: Position) -> np.ndarray:
    """Its gain over walking away, times the chance that the user agrees and that none is wasted."""
    agrees = expit((outcomes.other / outcomes.other.max() - _HOPE) / _SPREAD)
    likely = position.belief @ (agrees * np.where(outcomes.optimal, 1, _WASTEFUL))
    return np.maximum(outcomes.own - position.scenario.payoffs.walk_away, 1e-3) * likely


def _best(outcomes: Outcomes, values: np.ndarray) -> tuple[Share, ...]:
    ranked = np.argsort(-values.round(9), kind="stable")[:_MOST_OPTIONS]
    return tuple(
        outcomes.shares[at] for at in ranked if values[at] >= _NEAR_THE_BEST * values.max()
    )


def _granting(outcomes: Outcomes, wish: Counts) -> np.ndarray:
    pairs = (zip(wish, share.counts, strict=True) for share in outcomes.shares)
    return np.array([all(wanted in (None, got) for wanted, got in own) for own in pairs])


def _nearest(outcomes: Outcomes, allowed: np.ndarray, position: Position) -> np.ndarray:
    """Those that change the standing offer least, where there is one."""
    if not position.offered:
        return allowed
    counts = np.array([share.counts for share in outcomes.shares])
    changes = np.abs(counts - position.offered[-1].counts).sum(1)
    return allowed & (changes == changes[allowed].min())


def _accept_or_improve(outcomes: Outcomes, position: Position, wish: int) -> Decision:
    """It points out a split that is better for both, but never twice running."""
    gains, theirs = outcomes.own - outcomes.own[wish], outcomes.other - outcomes.other[:, [wish]]
    chances = position.belief @ ((gains >= 0) & (theirs >= 0) & (gains + theirs > 0))
    better = chances >= _SURE_OF_BETTER
    better[[outcomes.shares.index(share) for share in position.offered]] = False
    share = outcomes.shares[wish]
    if share in (*position.offered, *position.asked) or not better.any():
        return Decision((share,), grants=True)
    likely = position.belief @ np.where(outcomes.optimal, 1, _WASTEFUL)
    return Decision(_best(outcomes, better * chances * likely * outcomes.own)[:1], improves=True)


def _haggle(position: Position, bid: int | None) -> Decision:
    """The seller comes down from the listed price toward what it reads the buyer as hoping for."""
    stakes = Haggle(position.scenario).deal_stakes(position.seed)
    listed, steps = stakes.listing.price, position.refusals + 1
    aim = min(max(stakes.floor, position.price or 0), listed)
    last = min([listed, *(share.counts[0] for share in position.offered)])
    now, then = (aim + (listed - aim) * _HOLDS**n for n in (steps, steps + 1))
    if bid and bid >= (stakes.floor if steps > _PATIENCE else min(then, last)):
        return Decision((Share((bid,)),), grants=True)
    near = (min(round_price(now * scale, stakes.listing), last) for scale in (1, 1.02, 0.98))
    prices = dict.fromkeys(max(price, stakes.floor) for price in near)
    return Decision(
        tuple(Share((price,)) for price in prices if price > (bid or 0)) or (Share((last,)),)
    )
