import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz import api
from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.hearing.offers import track
from tomviz.negotiation.agent.hearing.turns import hear
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.negotiation.scenarios.game import Game, Share

STANDING = Act(Kind.OFFER, (3, 2, 0))  # which leaves the user 1 water and 3 firewood
SCENARIOS = st.sampled_from([CAMPSITE, defined(EXAMPLE)])


def after_an_offer(text):
    return hear(text, CAMPSITE, STANDING, STANDING)


@pytest.mark.parametrize(
    ("text", "takes"),
    [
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
    ],
)
def test_an_offer_is_heard_as_what_the_speaker_takes(text, takes):
    heard = after_an_offer(text)
    assert (heard.kind, heard.takes) == (Kind.OFFER, takes)


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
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
    ],
)
def test_what_a_turn_does_is_heard(kind, texts):
    heard = [after_an_offer(text) for text in texts]
    assert [(own.kind, own.rude) for own in heard] == [(kind, False)] * len(texts)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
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
    ],
)
def test_a_questions_topic_is_heard(text, topic):
    assert hear(text, CAMPSITE).asks is topic


def test_a_meagre_share_is_doubted_unless_the_speaker_names_it():
    assert hear("1 water for me, you take the rest", CAMPSITE).sure
    assert not hear("You get 3 food, 3 water and 2 firewood", CAMPSITE).sure


def test_an_offer_that_names_no_owner_is_unsure_until_it_is_confirmed():
    assert not hear("2 water and 1 food", CAMPSITE).sure
    asking = Act(Kind.CONFIRM, (2, 1, None))
    assert hear("yes", CAMPSITE, asking) == Act(Kind.OFFER, (1, 2, None))


@given(SCENARIOS, st.data())
def test_every_split_that_the_agent_words_is_heard_as_that_split(scenario, data):
    game = Game(scenario)
    share = data.draw(st.sampled_from(game.shares()))
    assert hear(f"How about {game.both_ways(share)}?", scenario).share == share


WORDS = (
    "i you take give the rest all 0 1 3 9 one more less food water wood swap for a no , . ? each $"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join))
def test_no_jumble_of_words_is_heard_as_more_than_there_is(text):
    assert set(after_an_offer(text).takes or ()) <= {None, 0, 1, 2, 3}


def test_a_price_is_told_from_other_numbers():
    assert hear("It's 3 years old, so $1,200 and I'll come at 5pm", BARGAIN).takes == (1200,)


def test_the_offer_is_tracked_through_a_dialogue_and_doubted_after_an_objection():
    said = [
        "I take 3 food and 1 water, and you get the rest",
        "Give me 1 food too",
        "Sorry, but no",
    ]
    turns = tuple(Turn(at % 2, text) for at, text in enumerate(said))
    tracked = [track(Dialogue("", turns[:count])) for count in (1, 2, 3)]
    assert [one.share for one in tracked] == [Share((3, 1, 0)), Share((2, 1, 0)), Share((2, 1, 0))]
    assert [one.sure for one in tracked] == [True, False, False]


def test_parse_offer_gives_the_items_that_are_settled():
    rest = {"food": 0, "water": 2, "firewood": 0}
    assert api.parse_offer("2 water for me, you take the rest") == rest
    assert api.parse_offer("You can have one food") == {"food": 2}
    assert api.parse_offer("$90?", scenario="bargain") == {"price": 90}
    assert [api.parse_offer(text) for text in ("Hello", "I take 7 water")] == [None, None]
