"""A saved chat opens with every turn, act and dial, and goes on from them."""

import json
from pathlib import Path

import pytest

from tests.released import calls
from tests.released.matching import assert_matches
from tests.released.workspace import LATER, MODEL, recorded
from tomviz import api

STANDINGS = recorded("chats", LATER)
CHATS = ["haggling.json", "deal.json", *STANDINGS]

pytestmark = [
    pytest.mark.usefixtures("upgraded", "short_replies"),
    pytest.mark.filterwarnings("ignore::UserWarning"),  # no agent is trained for a bargain
]


def saved_in(name):
    """The API takes its dials with each turn, so it keeps none as they stood."""
    document = json.loads(Path(name).read_bytes())
    del document["format"]
    document["game"].pop("controls", None)
    return document


@pytest.mark.parametrize("name", CHATS)
def test_a_saved_chat_loses_nothing_by_being_opened_and_saved(name):
    with api.Model(MODEL) as model:
        model.chat(name).save("again.json")
    assert_matches(saved_in("again.json"), saved_in(name))


@pytest.mark.parametrize("name", STANDINGS)
def test_a_saved_chat_has_the_same_offer_deal_and_points(name):
    with api.Model(MODEL) as model:
        found = calls.standing_of(model.chat(name))
    assert found == STANDINGS[name]


@pytest.mark.parametrize("name", [name for name in CHATS if "deal" not in name])
def test_a_saved_chat_goes_on_after_its_earlier_turns(name):
    with api.Model(MODEL) as model:
        game = model.chat(name)
        replies = game.say("What matters most to you?")
        game.save("longer.json")
    found, was = saved_in("longer.json"), saved_in(name)
    added = found["game"]["exchanges"].pop()
    said, answered = (message["content"] for message in found["messages"][-2:])
    assert_matches(found | {"messages": found["messages"][:-2]}, was)
    assert found["game"]["talk_turns"] is None, "it is still the full game"
    assert added["said"] == said == "What matters most to you?"
    assert added["replies"]["steered"]["text"] == answered == replies["steered"] != ""
