"""The agent's belief about the user's priorities: the probes' reading, their words and offers."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
from scipy.special import expit, softmax

from tomviz.negotiation.agent.acts import Act, Kind
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.payoffs import worths_by_order
from tomviz.negotiation.scenarios.scenario import Order, Scenario

# In log-odds: for a stated need, and for each point that an order gives the user's own offers.
_STATED, _A_POINT = 2.0, 0.1
_PLENTY, _VAGUENESS = 0.62, 0.012  # as shares of all the points
_SLIP = 0.05  # the chance that a move makes no sense under the user's real order
_BESIDE_PROBES = 0.5  # of the words' weight, since the probes have read them too
_FADING = 0.6  # of an earlier offer's weight, and a later need's

Answer = tuple[Act, Share | None]
"""What the user did, and what the agent's standing offer gave them at the time."""


class Insight(StrEnum):
    """What the agent knows of the user. All but the first are for comparison."""

    ON = "on"
    OFF = "off"
    WRONG = "wrong"
    WORDS = "words"
    TRUTH = "truth"

    @property
    def uses_probes(self) -> bool:
        return self in (Insight.ON, Insight.WRONG)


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
        asked += _FADING**age * np.array(
            [
                0 if count is None else count - half
                for count, half in zip(takes, halves, strict=True)
            ]
        )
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
