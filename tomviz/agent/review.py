"""Looking back on a game: how good the deal was, and when the agent worked the user out."""

from dataclasses import replace

from tomviz.agent.belief import chances_of_top
from tomviz.agent.chat import Controls, Negotiation
from tomviz.scenarios.payoffs import outcomes_for


def is_optimal(chat: Negotiation) -> bool:
    """Whether it ended in a deal that no split betters for one side at no cost to the other."""
    if not (chat.ending and (takes := chat.ending.user_takes)):
        return False
    outcomes = outcomes_for(chat.scenario, chat.ending.agent_order)
    user = chat.scenario.orders.index(chat.user_order)
    return bool(outcomes.optimal[user, outcomes.shares.index(takes)])


def tops_by_turn(chat: Negotiation) -> list[dict[str, float]]:
    """After each exchange, the chance of each item being the user's top one, pins aside."""
    controls = chat.talks[-1].controls if chat.talks else Controls()
    so_far = (
        replace(chat, exchanges=chat.exchanges[:n]) for n in range(1, len(chat.exchanges) + 1)
    )
    return [chances_of_top(chat.scenario, own.belief(controls)) for own in so_far]


def worked_out_at(chat: Negotiation) -> int | None:
    """The turn, from 1, after which it always gave the user's top item better than even odds."""
    is_right = [chances[chat.user_order[0]] > 0.5 for chances in tops_by_turn(chat)]
    return next((at + 1 for at in range(len(is_right)) if all(is_right[at:])), None)
