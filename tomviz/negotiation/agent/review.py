"""What a player is told and shown of a game: their stakes, how turns were taken, how it went."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from tomviz.core import style
from tomviz.core.text import listed
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Act, Controls, Kind, Talk
from tomviz.negotiation.agent.phrases import in_part
from tomviz.negotiation.agent.strategy import chances_of_top
from tomviz.negotiation.scenarios.game import Game, Share, Stakes, outcomes_for
from tomviz.negotiation.scenarios.scenario import Order, Scenario

_DEEDS = {
    Kind.ACCEPT: "you accept",
    Kind.REFUSE: "you refuse",
    Kind.GREET: "a greeting",
    Kind.CHAT: "small talk",
    Kind.LEAVE: "you walk away",
    Kind.IMPOSSIBLE: "an offer that doesn't add up",
}

_ITEM_HUES = ("#1B9E77", "#56B4E9", "#E69F00", "#CC79A7", style.MAIN)


def briefing(chat: Negotiation) -> str:
    scenario = chat.scenario
    if scenario.is_priced:
        listing, ceiling = chat.stakes.listing, chat.stakes.ceiling
        return (
            f"The agent is selling its {listing.title} for ${listing.price:,}. You secretly would "
            f"pay up to ${ceiling:,}, and you score what you save on that."
        )
    worths = zip(chat.user_order, scenario.payoffs.worth, strict=True)
    return (
        f"There are {chat.game.in_words(chat.game.whole)} to share. Your secret points for one "
        f"{scenario.unit} are {listed([f'{worth} for {item}' for item, worth in worths])}."
    ) + (f" {rules_of(chat)}" if chat.talk_turns else "")


def rules_of(chat: Negotiation) -> str:
    if not chat.talk_turns:
        return "Haggle for as long as you like, until one of you accepts or you walk away."
    return (
        f"You get {chat.talk_turns} turns of talk. The agent then makes one offer, from what it "
        "has read in you, and you take it or leave it."
    )


def overpaying(stakes: Stakes | None, user_takes: Share) -> str | None:
    """The form's warning. It isn't the agent who speaks there, so it may name the user's limit."""
    if not stakes or user_takes.counts[0] <= stakes.ceiling:
        return None
    if user_takes.counts[0] > stakes.listing.price:
        return f"That is more than the listed price of ${stakes.listing.price:,}."
    return f"That is more than your limit of ${stakes.ceiling:,}."


def understood(heard: Act, game: Game) -> list[str]:
    """Each thing that the user's turn was taken to do."""
    doubt = "" if heard.sure else "perhaps "
    deeds = [doubt + _DEEDS[heard.kind]] if heard.kind in _DEEDS else []
    if heard.takes:
        verb = "pay" if game.scenario.is_priced else "take"
        deeds.append(f"{doubt}you'd {verb} {in_part(game, heard.takes)}")
    else:
        deeds += [f"you need {item}" for item in heard.needs]
        deeds += [f"you can spare {item}" for item in heard.spares]
    return list(filter(None, [*deeds, "a question" if heard.asks else ""]))


def meanings(chat: Negotiation, last: Talk) -> dict[str, Act]:
    """What the user may say that their last turn meant, in their words, beside any offer."""
    heard = replace(
        last.heard or Act(Kind.CHAT), takes=None, sure=True, rude=False, confidence=None
    )
    before = chat.undone()
    answers_an_offer = before.offers and before.acts[-1].kind is not Kind.CONFIRM
    kinds = {"I accepted": Kind.ACCEPT, "I refused": Kind.REFUSE} if answers_an_offer else {}
    kinds["I made no offer"] = Kind.CHAT
    needs = {f"I need {item}": Act(Kind.TELL, needs=(item,)) for item in chat.scenario.items}
    return {words: replace(heard, kind=kind) for words, kind in kinds.items()} | needs


def outcome_in_words(chat: Negotiation) -> str:
    if not (takes := chat.ending and chat.ending.user_takes):
        return "No deal"
    return f"Deal: you {'pay' if chat.scenario.is_priced else 'take'} {chat.game.in_words(takes)}"


def verdict(chat: Negotiation) -> str:
    """Of a game that is over."""
    own, its = chat.points
    scores = f"You score {own} points, and the agent {its}."
    if chat.scenario.is_priced:
        return f"{scores} It would have gone down to ${chat.stakes.floor:,}."
    best = "No split was better for one of you without being worse for the other."
    worse = "A split was to be had that was better for one of you, and no worse for the other."
    judged = best if is_optimal(chat) else worse
    at, top = worked_out_at(chat), chat.user_order[0]
    when = f"From turn {at} on, it knew" if at else "It never worked out"
    return f"{scores} {judged} {when} that you need {top} most."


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
    so_far = map(chat.up_to, range(1, len(chat.exchanges) + 1))
    return [chances_of_top(chat.scenario, own.belief(controls)) for own in so_far]


def worked_out_at(chat: Negotiation) -> int | None:
    """The turn, from 1, after which it always gave the user's top item better than even odds."""
    is_right = [chances[chat.user_order[0]] > 0.5 for chances in tops_by_turn(chat)]
    return next((at + 1 for at in range(len(is_right)) if all(is_right[at:])), None)


def pareto_frontier(
    scenario: Scenario, user: Order, agent: Order, points: tuple[int, int]
) -> go.Figure:
    """Every split's points for each side, and where the game ended among them."""
    outcomes, at = outcomes_for(scenario, agent), scenario.orders.index(user)
    pairs = np.column_stack([outcomes.other[at], outcomes.own])
    every, best = (np.unique(own, axis=0).T for own in (pairs, pairs[outcomes.optimal[at]]))
    star = {"color": style.FALSE_BELIEF, "size": 18, "symbol": "star"}
    figure = go.Figure()
    for name, (x, y), mode, marker in (
        ("Every split", every, "markers", {"color": style.CONTROL, "opacity": 0.5}),
        ("Pareto frontier", best, "lines+markers", {"color": style.MAIN}),
        ("This game", np.array([points]).T, "markers", star),
    ):
        hover = "%{x}, and the agent %{y}<extra></extra>"
        figure.add_scatter(x=x, y=y, name=name, mode=mode, marker=marker, hovertemplate=hover)
    figure.update_xaxes(title="Your points").update_yaxes(title="The agent's points")
    return style.finish(figure, 320)


def item_colours(scenario: Scenario) -> dict[str | None, str]:
    """None stands for an item that hasn't been revealed."""
    return {**dict(zip(scenario.items, _ITEM_HUES, strict=False)), None: style.CONTROL}
