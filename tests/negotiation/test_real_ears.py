"""What the shipped negotiator hears on the default model. The turns here are model-written.

The tests of a yes get a seeded sample of their turns, unless TOMVIZ_EVERY_TURN is set.
"""

import os
import random
import tomllib
from pathlib import Path

import pytest

from tests.conftest import real_model
from tests.negotiation.games import HAGGLE, SEED
from tomviz import api
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.agent import ears
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.hearing import Standing, act_of
from tomviz.negotiation.agent.phrases import filled, phrase
from tomviz.negotiation.agent.script import Scene, Step
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.negotiation.scenarios.game import Share

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("default_model")]

GAMES = {
    "campsite": (Negotiation(SEED), (0, 1, 3)),
    "bargain": (HAGGLE, (240,)),
    "job": (Negotiation(SEED, scenario=defined(EXAMPLE)), (1, 2, 2)),
}
"""Each with what the agent has offered the user."""

BLIND = tomllib.loads(Path(__file__).with_name("blind_turns.toml").read_text("utf-8"))
PARSED = [
    ("campsite", "2 water for me, you take the rest", {"food": 0, "water": 2, "firewood": 0}),
    ("campsite", "You can have one food", {"food": 2}),
    ("campsite", "Hello", None),
    ("campsite", "I take 7 water", None),
    ("bargain", "$90?", {"price": 90}),
    ("bargain", "It's 3 years old, so $1,200 and I'll come at 5pm", {"price": 1200}),
    ("bargain", "Frankly $250 is far too much for that.", None),
    ("bargain", "No way am I paying $250", None),
    ("bargain", "I won't pay 250. How about 180?", {"price": 180}),
    ("bargain", "I can't pay more than $180", {"price": 180}),
    ("bargain", "No way I'm going higher than $180", {"price": 180}),
    ("bargain", "Was it built after 2012?", None),
    ("bargain", "Does it seat 8?", None),
    ("bargain", "It must fit a 200 cm wall", None),
    ("bargain", "Is it ok if I pay 150?", {"price": 150}),
    ("bargain", "150 then", {"price": 150}),
    ("campsite", "no way I'd keep 1 food and give you the rest", None),
]
OFFERS = [
    ("2 water for me, you take the rest", (0, 2, 0)),
    (
        "I'll take all 3 food and 2 firewood, you take all 3 water and 1 firewood. Deal?",
        (3, 0, 2),
    ),
    ("I can give 2 firewood and you get 3 food", (0, 3, 1)),
    ("You get the food, I get the wood", (0, None, 3)),
    ("Would you be okay with me having two food and two water?", (2, 2, 0)),
    ("I'll have 2 firewood, thanks", (None, None, 2)),
    ("One of each for me and the rest for you.", (1, 1, 1)),
    ("FOOD 1, WATER 3, FIREWOOD 0 for me", (1, 3, 0)),
    ("swap a wood for a food?", (1, None, 2)),
    ("I can offer you 2 food, with everything else coming to me.", (1, 3, 3)),
    ("Could I have one more water?", (None, 2, None)),
    ("Could you throw in one food as well?", (1, None, None)),
    ("No thanks, I'd rather stick with one of each.", (1, 1, 1)),
]
KINDS = [
    (Kind.ACCEPT, ["ok deal", "OK, I accept your offer.", "yes", "Let's go with your split"]),
    (Kind.ACCEPT, ["No problem, that works", "Hmm. All right then.", "That suits us nicely"]),
    (Kind.REFUSE, ["no deal", "I can't accept that", "That's too little for me", "no"]),
    (Kind.LEAVE, ["I'm walking away.", "We're leaving without a deal. Bye!", "I'm out"]),
    (
        Kind.TELL,
        ["I need food while I'm out there.", "I get thirsty like nothing"],
    ),
    (Kind.IMPOSSIBLE, ["Give me 40 water", "I want 1.5 food", "I want a million waters"]),
    (Kind.IMPOSSIBLE, ["I take 2 food and you take 2 food", "minus two food for me"]),
    (
        Kind.TELL,
        ["We get so cold at night.", "Food is the big one for me.", "I have 3 kids to feed"],
    ),
    (Kind.TELL, ["Keeping the tent warm is everything", "Firewood is useless to me"]),
    (Kind.CHAT, ["Such a view!", "Maybe it's a deal, but let me think"]),
]
TOPICS = [
    ("What do you need most?", Topic.MOST),
    ("What's the one thing you can't do without?", Topic.MOST),
    ("What do you need least?", Topic.LEAST),
    ("What could you do without?", Topic.LEAST),
    ("Rank the three things for me, please.", Topic.ORDER),
    ("Do you need any water?", Topic.ITEM),
    ("Why do you want so much food?", Topic.WHY),
    ("Could I have two food? And why so much water?", Topic.WHY),
    ("What would you offer me?", Topic.OFFER),
    ("What's your favourite colour?", Topic.OTHER),
]
NO_AGREEMENT = [
    "What a rotten deal, and you know it.",
    "Shall we try to make a deal",
    "It's good to see you",
    "Let me sleep on this deal",
    "Good deal for you, awful for me",
    "Great deal.",
    "Yeah, right.",
    "Oh, great.",
    "Sure, sure.",
    "Yeah, yeah, sounds good",
    "Sure, that's fair.",
    "Okay...",
    "Deal?",
    '"Deal"',
    "Deal 🙄",
    "Deal... not!",
    "Deal with it",
    "Deal, provided my wife agrees",
    "I accept that you have needs",
    "Yes, it is sunny here",
    "Sold my last one yesterday",
    "That works for you",
    "Thanks",
    "So {offer}?",
    "{offer}. Ha!",
    "Sure, {offer}, and pigs fly",
    "I take nothing and you get everything, is that the idea",
    "You want $250 for that",
    "Mine lasted until 2019",
    "My flat is number 310",
]
PLAIN = ["Deal", "ok sure", "ya", "Sure thing!", "I accept", "Yes please", "OK, deal. Thanks! 🤝"]
LOOSE = ["Perfect, thanks so much!", "Deal, stay warm!", "Great", "Go on then", "I can do that"]


@pytest.fixture(scope="module")
def default_model(tmp_path_factory):
    """Its worker is lent to whatever borrows ears, and ends with this file."""
    real_model(DEFAULT_MODEL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_CACHE", str(tmp_path_factory.mktemp("ears")))
        with Worker(ModelSpec()) as worker:
            patch.setattr(ears._LENDERS, "get", lambda *_, **__: worker)
            yield


def some(cases, count):
    return cases if os.environ.get("TOMVIZ_EVERY_TURN") else random.Random(0).sample(cases, count)


def acts_in(turns):
    """Each turn is a game's name, the step that the agent has just taken, and the user's words."""
    placed = []
    for name, step, said in turns:
        chat, table = GAMES[name]
        last = filled(phrase(step, chat.scenario.is_priced), chat.game, table)
        asks = Topic.OFFER if step is Step.CHECK else None
        standing = Standing(Act(Kind.OFFER, chat.game.turned(table), asks=asks), table)
        text = said.replace("{offer}", chat.game.both_ways(Share(table)))
        placed.append((Scene(chat.scenario, chat.scene("").listing, last, text), standing))
    labels = Ears.of(None).labels([scene for scene, _ in placed])
    return [act_of(label, *own) for label, own in zip(labels, placed, strict=True)]


def binds(act):
    return act.kind is Kind.ACCEPT and act.sure


def test_parse_offer_gives_what_it_always_did():
    assert [(own, said, api.parse_offer(said, scenario=own)) for own, said, _ in PARSED] == PARSED


def test_no_turn_that_agrees_to_nothing_closes_a_deal_even_when_asked_to_confirm():
    turns = [
        (name, step, said)
        for name, blind in BLIND["agree_to_nothing"].items()
        for step in (Step.OFFER, Step.CHECK)
        for said in (*NO_AGREEMENT, *blind)
    ]
    turns = sorted(some(turns, 24))
    assert [turn for turn, act in zip(turns, acts_in(turns), strict=True) if binds(act)] == []


def test_nearly_every_yes_is_heard_as_one_and_a_plain_one_closes_at_once():
    plain = [("campsite", Step.OFFER, said) for said in some(PLAIN, 3)]
    others = [(name, Step.OFFER, said) for name, own in BLIND["accept"].items() for said in own]
    others = some([*others, *(("campsite", Step.OFFER, said) for said in LOOSE)], 7)
    acts = acts_in([*plain, *others])
    assert [turn for turn, act in zip(plain, acts, strict=False) if not binds(act)] == []
    missed = [turn for turn, act in zip(plain + others, acts, strict=True) if act.kind != "accept"]
    assert len(missed) <= len(acts) / 5, missed


def test_nearly_every_offer_act_and_question_is_heard():
    cases = [(said, "takes", takes) for said, takes in OFFERS]
    cases += [(said, "kind", kind) for kind, turns in KINDS for said in turns]
    cases += [(said, "asks", topic) for said, topic in TOPICS]
    acts = acts_in([("campsite", Step.OFFER, said) for said, *_ in cases])
    pairs = zip(cases, acts, strict=True)
    missed = [(said, act) for (said, name, own), act in pairs if getattr(act, name) != own]
    assert len(missed) <= len(cases) / 5, missed
