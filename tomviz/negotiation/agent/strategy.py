"""What the agent believes of the user's priorities, and so what it accepts and may offer.

Its belief comes from the probes' reading, and from the user's words and offers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from tomviz.negotiation.agent.exchanges import Act, Insight, Kind
from tomviz.negotiation.scenarios.game import (
    Counts,
    Haggle,
    Outcomes,
    Share,
    Stakes,
    outcomes_for,
    round_price,
    worths_by_order,
)
from tomviz.negotiation.scenarios.scenario import Order, Scenario

# In log-odds: for a stated need, and for each point that an order gives the user's own offers.
_STATED, _A_POINT = 2.0, 0.1
_PLENTY, _VAGUENESS = 0.62, 0.012  # as shares of all the points
_SLIP = 0.05  # the chance that a move makes no sense under the user's real order
_BESIDE_PROBES = 0.5  # of the words' weight, since the probes have read them too
_FADING = 0.6  # of an earlier offer's weight, and a later need's

_NEAR_THE_BEST = 0.95  # of the best offer's value, for a standing one to be left as it is
_MOST_OPTIONS = 4
_WASTEFUL = 0.4  # of a split's value, where a better one for both sides exists
# These go by how often the user has refused, and were chosen in games against partners with the
# reasons of CaSiNo's training participants.
_HOPES, _SPREAD = (0.51, 0.51, 0.51, 0.54), 0.02  # the share of all points that the user wants
_MARGINS = (1, 1, 1, 13)  # what agreeing now is worth in points, beside arguing on
_REFUSED = (1, 1, 0.5, 0.1)  # what is left of an offer's value once it has been made
_SURE_OF_BETTER = 0.6
_HOLDS = 0.6  # of the gap between a seller's price and its aim, after each refusal
_PATIENCE = 4  # refusals, after which a seller takes anything above its floor

Answer = tuple[Act, Share | None]
"""What the user did, and what the agent's standing offer gave them at the time."""


def chances_of_orders(
    scenario: Scenario,
    moves: Sequence[Answer],
    probed: np.ndarray | None,
    insight: Insight,
    truth: Order,
) -> np.ndarray:
    """`truth` counts only for an agent that is told it."""
    orders, heard = scenario.orders, [act for act, _ in moves]
    if insight in (Insight.OFF, Insight.TRUTH):
        known = np.array([insight is Insight.OFF or order == truth for order in orders])
        return known / known.sum()
    words = _from_words(scenario, heard)
    if insight.uses_probes and probed is not None:
        words = _BESIDE_PROBES * words + np.log(probed + 1e-9)
    chances = softmax(words + _from_offers(scenario, heard) + _from_choices(scenario, moves))
    if insight is Insight.WRONG:
        return chances[[orders.index(order[::-1]) for order in orders]]
    return chances


def pinned_to(top: str | None, scenario: Scenario, chances: np.ndarray) -> np.ndarray:
    allowed = (chances + 1e-9) * [top in (None, order[0]) for order in scenario.orders]
    return allowed / allowed.sum()


def chances_of_top(scenario: Scenario, chances: np.ndarray) -> dict[str, float]:
    tops = np.array([order[0] for order in scenario.orders])
    return {item: float(chances[tops == item].sum()) for item in scenario.items}


def _from_words(scenario: Scenario, heard: Sequence[Act]) -> np.ndarray:
    """People name their greatest need first, and their last word on an item stands."""
    needs: list[str] = []
    spares: set[str] = set()
    for act in heard:
        needs = [item for item in dict.fromkeys([*needs, *act.needs]) if item not in act.spares]
        spares = (spares | {*act.spares}) - {*act.needs}
    weights = {item: _FADING**at for at, item in enumerate(needs)}
    heights = np.linspace(1, -1, len(scenario.items))
    stated = [[weights.get(item, 0) - (item in spares) for item in o] for o in scenario.orders]
    return _STATED * np.array(stated) @ heights


def _from_offers(scenario: Scenario, heard: Sequence[Act]) -> np.ndarray:
    """People ask for splits that are worth much to them."""
    halves = [issue.units / 2 for issue in scenario.issues]
    offers = dict.fromkeys(
        one.takes for one in heard[::-1] if one.kind is Kind.OFFER and one.sure and one.takes
    )
    asked = np.zeros(len(halves))
    for age, takes in enumerate(offers):
        pairs = zip(takes, halves, strict=True)
        asked += _FADING**age * np.array([0 if n is None else n - half for n, half in pairs])
    return _A_POINT * (worths_by_order(scenario) @ asked)


def _from_choices(scenario: Scenario, moves: Sequence[Answer]) -> np.ndarray:
    """People refuse what isn't plenty. They ask for at least half, for more than they are refusing,
    and for no more than they asked before."""
    worths = worths_by_order(scenario).astype(float)
    worths /= worths @ np.array([[issue.units] for issue in scenario.issues])
    margins, before = [], None
    for act, offered in dict.fromkeys(moves):
        if act.sure and act.share and act.share != offered:
            asked = worths @ act.share.counts
            margins.append(asked - 1 / 2 + _VAGUENESS)
            margins += [asked - worths @ offered.counts] if offered else []
            margins += [] if before is None else [before - asked + _VAGUENESS]
            before = asked
        elif act.kind is Kind.REFUSE and offered:
            margins.append(_PLENTY - worths @ offered.counts)
    return np.log(_SLIP + expit(np.array(margins) / _VAGUENESS)).sum(0)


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

    @property
    def stakes(self) -> Stakes | None:
        """Only a haggle has them."""
        return Haggle(self.scenario).deal_stakes(self.seed) if self.scenario.is_priced else None


@dataclass(frozen=True)
class Decision:
    """`options` are the offers that it may make, the best first. They `grant` the user's wish, or
    `improve` on it for both sides, or else counter it."""

    options: tuple[Share, ...]
    grants: bool = False
    improves: bool = False


def decide(position: Position, wish: Counts | None) -> Decision:
    """`wish` is the user's offer, if they have just made one."""
    if stakes := position.stakes:
        return _haggle(position, stakes, wish[0] if wish else None)
    outcomes = outcomes_for(position.scenario, position.order)
    offered = [outcomes.shares.index(share) for share in position.offered]
    demands = position.scenario.payoffs.demands
    least = outcomes.own[offered].min(initial=outcomes.own.max())
    demand = min(_by_round(demands, position), least)
    gains = _gains(outcomes, position, demand)
    gains[offered] *= _by_round(_REFUSED, position)
    values = gains * (outcomes.own <= least)  # it never goes back on a concession
    # While it has time, it holds out for what it expects its own offer to bring.
    is_patient = position.refusals < len(demands) - 1
    enough = min(demand + is_patient * max(values.max() - _by_round(_MARGINS, position), 0), least)
    if not (wish and (granting := _granting(outcomes, wish) & (outcomes.own >= enough)).any()):
        return Decision(_best(outcomes, values))
    if None in wish:
        return Decision(_best(outcomes, gains * _nearest(outcomes, granting, position)), True)
    return _accept_or_improve(outcomes, position, int(granting.argmax()), is_patient)


def ultimatum(position: Position) -> Share:
    """The best offer to take or leave, for a user who takes any that is worth half their points."""
    outcomes = outcomes_for(position.scenario, position.order)
    walk_away = position.scenario.payoffs.walk_away
    return outcomes.shares[
        best_ultimatum(outcomes.own - walk_away, outcomes.other, position.belief)
    ]


def best_ultimatum(gains: np.ndarray, other: np.ndarray, belief: np.ndarray) -> int:
    """`gains` is [shares], over no deal, and `other` the user's points, [what they may be, shares].

    Of offers that are equally good for the agent, it is the best for the user.
    """
    taken = belief @ (2 * other >= other.max(1, keepdims=True))
    return int(np.lexsort([belief @ other, (gains * taken).round(9)])[-1])


def _by_round(schedule: Sequence[float], position: Position) -> float:
    return schedule[min(position.refusals, len(schedule) - 1)]


def _gains(outcomes: Outcomes, position: Position, demand: float) -> np.ndarray:
    """What each split adds to its demand, times the chance that it is agreed and wastes nothing."""
    agrees = expit((outcomes.other / outcomes.other.max() - _by_round(_HOPES, position)) / _SPREAD)
    likely = position.belief @ (agrees * np.where(outcomes.optimal, 1, _WASTEFUL))
    return (
        (outcomes.own >= demand) * (outcomes.own - demand + _by_round(_MARGINS, position)) * likely
    )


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


def _accept_or_improve(
    outcomes: Outcomes, position: Position, wish: int, is_patient: bool
) -> Decision:
    """It points out a split that is better for both, but never twice, nor late in a game."""
    gains, theirs = outcomes.own - outcomes.own[wish], outcomes.other - outcomes.other[:, [wish]]
    chances = position.belief @ ((gains >= 0) & (theirs >= 0) & (gains + theirs > 0))
    better = chances >= _SURE_OF_BETTER
    better[[outcomes.shares.index(share) for share in position.offered]] = False
    share = outcomes.shares[wish]
    if share in (*position.offered, *position.asked) or not (is_patient and better.any()):
        return Decision((share,), grants=True)
    likely = position.belief @ np.where(outcomes.optimal, 1, _WASTEFUL)
    return Decision(_best(outcomes, better * chances * likely * outcomes.own)[:1], improves=True)


def _haggle(position: Position, stakes: Stakes, bid: int | None) -> Decision:
    """The seller comes down from the listed price toward what it reads the buyer as hoping for."""
    listed, steps = stakes.listing.price, position.refusals + 1
    aim = min(max(stakes.floor, position.price or 0), listed)
    last = min([listed, *(share.counts[0] for share in position.offered)])
    now, then = (aim + (listed - aim) * _HOLDS**n for n in (steps, steps + 1))
    if bid and bid >= (stakes.floor if steps > _PATIENCE else min(then, last)):
        return Decision((Share((bid,)),), grants=True)
    price = max(min(round_price(now, stakes.listing), last), stakes.floor)
    return Decision((Share((price if price > (bid or 0) else last,)),))
