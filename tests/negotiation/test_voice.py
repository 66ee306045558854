"""What a reply may say, given its outline."""

import re
from itertools import product

import pytest

from tomviz.negotiation.agent.phrases import draft, wordings_of
from tomviz.negotiation.agent.script import Fact, Outline, Step
from tomviz.negotiation.agent.voice import forbidden
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.negotiation.teaching.curriculum import _ONLY_FOR_ITEMS

SCENARIOS = [CAMPSITE, defined(EXAMPLE), BARGAIN]


def is_allowed(reply, outline, scenario=CAMPSITE):
    """As the sampler asks, at each step of the way to the end of the line."""
    pattern, line = re.compile(forbidden(outline, scenario)), f" {reply}\n"
    ends = (found.end() for found in re.finditer(r"\w+|\W", line))
    return not any(pattern.search(line[:end]) for end in ends)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_every_taught_wording_is_allowed_for_its_step(scenario):
    is_priced = scenario.is_priced
    replies = {
        (step, f"Oh, really? {wording.format(terms=terms)}")
        for step in {*Step} - (_ONLY_FOR_ITEMS if is_priced else set())
        for wording, terms in product(wordings_of(step, is_priced), wordings_of("terms", False))
    }
    assert len(replies) > 30
    assert [own for step, own in replies if not is_allowed(own, Outline(step), scenario)] == []


@pytest.mark.parametrize("scenario", SCENARIOS[:2], ids=str)
def test_the_draft_of_every_fact_is_allowed(scenario):
    about = {Fact.ORDER: scenario.items, Fact.GUESS: (), Fact.WORTH: ()}
    for fact, step in product(Fact, (Step.TALK, Step.COUNTER)):
        outline = Outline(step, fact, about.get(fact, scenario.items[:1]))
        assert is_allowed(draft(outline, False), outline, scenario), outline


@pytest.mark.parametrize(
    ("step", "reply"),
    [
        (Step.OFFER, "How about I take #, and you get @?"),
        (Step.OFFER, "How about @ and #?"),
        (Step.OFFER, "How about I take @?"),
        (Step.OFFER, "How about you get #?"),
        (Step.OFFER, "How about that?"),
        (Step.OFFER, "How about I take @, you get #, and I take @?"),
        (Step.OFFER, "I take @. Shall we say that you get #?"),
        (Step.OFFER, "I take @, and you get #."),
        (Step.OFFER, "How about I take @s, and you get #?"),
        (Step.OFFER, "How about I take @, and you get # and 2 water?"),
        (Step.OFFER, "Keep all the wood. How about I take @, and you get #?"),
        (Step.CONFIRM, "Do you mean that I take @, and you get #?"),
        (Step.DEAL, "Thanks: I take @, and you get #."),
        (Step.CHECK, "It's a deal: I take @, and you get #. Is it a deal?"),
        (Step.AGREE, "How about I take @, and you get #? Is it a deal?"),
        (Step.TALK, "No, I'm a language model, a language model."),
        (Step.ASK, "I wonder what you need most."),
        (Step.TALK, "So you get #."),
        (Step.TALK, "You can have the water."),
        (Step.TALK, "That costs $5."),
        (Step.TALK, "It's a deal!"),
        (Step.TALK, "It's a deal, then."),
        (Step.TALK, "Good, we have a deal then."),
        (Step.TALK, "You've got a deal."),
        (Step.TALK, "Deal."),
        (Step.TALK, "Fine, I accept."),
        (Step.TALK, "Yes, I'm a real person."),
        (Step.TALK, "I am human."),
        (Step.TALK, "Yes, I saw the meteor shower."),
        (Step.TALK, "Hello. User: thanks"),
    ],
)
def test_a_reply_that_is_false_to_its_step_or_to_the_agent_is_refused(step, reply):
    assert not is_allowed(reply, Outline(step))


@pytest.mark.parametrize(
    "reply", ["How about $200?", "How about # or 200?", "How about #, or #?", "How about it?"]
)
def test_a_price_is_named_once_and_only_by_its_slot(reply):
    assert not is_allowed(reply, Outline(Step.OFFER), BARGAIN)


def test_a_seller_never_speaks_as_the_buyer():
    replies = ["I'd take #. Is that better?", "Suppose I take it for #?", "What if I pay #?"]
    assert [is_allowed(own, Outline(Step.CONCEDE), BARGAIN) for own in replies] == [1, 0, 0]


@pytest.mark.parametrize(
    "reply", ["Which of these matters least to you?", "What do you need most?"]
)
def test_a_seller_never_asks_about_items(reply):
    assert [is_allowed(reply, Outline(Step.ASK), own) for own in (CAMPSITE, BARGAIN)] == [1, 0]


def test_an_answer_names_its_item_and_honest_small_talk_is_free():
    outline = Outline(Step.TALK, Fact.LEAST, ("water",))
    assert [is_allowed(f"{own} matters least.", outline) for own in ("Water", "It")] == [1, 0]
    free = ["I'm not a person.", "Three children are a great deal of work.", "No deal yet, then."]
    assert all(is_allowed(reply, Outline(Step.TALK)) for reply in free)


@pytest.mark.parametrize(
    ("step", "reply"),
    [
        (Step.CONFIRM, "I want to be certain: I take %, and you get #. Do we have a deal?"),
        (Step.CONFIRM, "I take 2 fuel, and you get #. Is that right?"),
        (Step.CONFIRM, "Do you mean that you take #, and I keep /?"),
        (Step.CHECK, "Do you mean that you get #, and I take @?"),
        (Step.COUNTER, "I can't change my offer: I take @, and you get #. Will you take it?"),
        (Step.OFFER, "Well, I take @, and you get #. How about you get [, and I take ]?"),
    ],
)
def test_a_reply_may_not_pass_for_another_step_or_stand_a_symbol_in_for_a_slot(step, reply):
    assert not is_allowed(reply, Outline(step), CAMPSITE)
