"""From a move to what the model is given: the outline of its reply, and the dials that steer it."""

import re
from dataclasses import replace

from tomviz.negotiation.agent.autopilot import Move, Situation
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Plan
from tomviz.negotiation.agent.script import Fact, Outline, Step, fact_for, sentences_of
from tomviz.negotiation.agent.strategy import chances_of_top
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.scenario import items_in
from tomviz.negotiation.steering import SteeringSettings

# Its chance for the user's top item, at which it says so unasked, and when it is asked.
_FAIRLY_SURE, _A_GUESS = 0.65, 0.45
_ANSWER_NOTHING = (Step.UNCLEAR, Step.DEAL, Step.BYE)
_REASON = re.compile(r"^\D*(?:, because|, since|, as|:) \D*$")


def plan_for(
    chat: Negotiation, said: str, now: Situation, move: Move, controls: Controls
) -> tuple[Outline, Plan]:
    order, chosen = now.position.order, controls.dials
    top = next(iter(order), None)
    story = _story(chat, top)
    outline = Outline(
        move.step, *((None, ()) if move.step in _ANSWER_NOTHING else fact_for(now.heard, order))
    )
    belief = chosen.belief or _belief(chat, said, now, outline)
    guess = belief if outline.fact is Fact.GUESS else None
    if controls.autopilot:
        is_due = move.step is Step.COUNTER or top in now.heard.needs or chosen.desire
        desire = top if outline.fact is Fact.MOST or (is_due and not story) else None
        states = (None, guess) if move.is_settled else (desire, belief)
        plan = Plan(SteeringSettings(*states, {}, chosen.strength), move.reason)
    else:
        explains = Intent.DESCRIBE_NEED in chosen.intents
        desire = chosen.desire or (top if explains else None)
        plan = Plan(replace(chosen, desire=desire, belief=chosen.belief or guess))
        if chosen.desire and outline.fact is Fact.MOST:
            outline = Outline(move.step)  # the dial is to answer, and not the outline
        if Intent.DISCOVER_PREFERENCE in chosen.intents and move.step in (Step.ASK, Step.PROBE):
            outline = replace(outline, step=Step.TALK)
    tells_its_need = plan.dials.desire or outline.fact in (Fact.MOST, Fact.WORTH)
    return replace(outline, story=story if tells_its_need else ""), plan


def _belief(chat: Negotiation, said: str, now: Situation, outline: Outline) -> str | None:
    """The user's top item, if they ask, or if it is news that they haven't just told it."""
    scenario = chat.scenario
    if scenario.is_priced:
        return None
    chances = chances_of_top(scenario, now.position.belief)
    top = max(chances, key=chances.__getitem__)
    if outline.fact is Fact.GUESS:
        return top if chances[top] > max(_A_GUESS, min(chances.values())) else None
    voiced = next(filter(None, (talk.plan.dials.belief for talk in chat.talks[::-1])), None)
    named = {
        one.what
        for text in (said, *(t.said for t in chat.talks))
        for one in items_in(text, scenario)
    }
    return top if chances[top] >= _FAIRLY_SURE and top != voiced and top not in named else None


def _story(chat: Negotiation, top: str | None) -> str:
    """The sentence in which the model first explained its top item, or its price."""
    told = (talk.reply for talk in chat.talks if not top or (talk.act and top in talk.act.needs))
    sentences = (own for reply in told for own in sentences_of(reply))
    explaining = (
        own for own in sentences if (top or "worth") in own.lower() and _REASON.search(own)
    )
    return next(explaining, "")
