import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.agent.autopilot import plan
from tomviz.data.casino import order_of
from tomviz.data.dialogues import Intent
from tomviz.errors import TomvizError
from tomviz.scenarios.campsite import CAMPSITE
from tomviz.scenarios.game import Game, Share
from tomviz.scenarios.scenario import SCENARIOS
from tomviz.steering.settings import SteeringSettings
from tomviz.storage import data_dir

FOOD, WATER, FIREWOOD = ITEMS = CAMPSITE.items
GAME = Game(CAMPSITE)
shares = st.tuples(*[st.integers(0, 3)] * 3).map(Share)
orders = st.sampled_from(CAMPSITE.orders)


def test_points_are_those_that_casino_awarded(real_datasets):
    for record in json.loads((data_dir() / "casino" / "casino_test.json").read_bytes()):
        *_, offer, answer = record["chat_logs"]
        for name, person in record["participant_info"].items():
            points = CAMPSITE.payoffs.walk_away
            if answer["text"] == "Accept-Deal":
                taken = offer["task_data"]["issue2youget"]
                share = Share(tuple(int(taken[item.title()]) for item in ITEMS))
                own = share if name == offer["id"] else GAME.rest(share)
                points = GAME.points(own, order_of(person["value2issue"]))
            assert points == person["outcomes"]["points_scored"]


@given(shares, orders, orders, st.integers(0, 9))
def test_the_agent_never_takes_less_than_half_and_stands_by_its_offer(asked, own, user, refusals):
    granted = GAME.answer_offer(asked, own, {user: 1.0}, refusals)
    assert GAME.points(GAME.rest(granted), own) >= 18
    assert GAME.answer_offer(granted, own, {user: 1.0}, refusals + 1) == granted


def test_a_counter_offer_gives_the_user_what_the_agent_believes_they_want():
    own, greedy = (FOOD, WATER, FIREWOOD), Share((3, 3, 3))
    assert GAME.answer_offer(greedy, own, {(FIREWOOD, WATER, FOOD): 1}, 0).counts[2] == 3
    assert GAME.answer_offer(greedy, own, {(WATER, FIREWOOD, FOOD): 1}, 0).counts[1] == 3


def test_shares_read_as_english_and_stay_within_three():
    counts = [(0, 0, 0), (0, 2, 0), (1, 0, 3), (1, 2, 3)]
    words = ["nothing", "2 water", "1 food and 3 firewood", "1 food, 2 water and 3 firewood"]
    assert [GAME.in_words(Share(own)) for own in counts] == words
    with pytest.raises(TomvizError, match=r"from 0 to all.*3 food"):
        GAME.checked(Share((4, 0, 0)))


def test_the_rules_follow_a_scenarios_own_items_and_units(plugin):
    plugin("flatshare")
    game, own = Game(SCENARIOS["flatshare"]), ("plant", "chair", "lamp", "rug")
    assert game.rest(Share((1, 2, 0, 1))) == Share((3, 0, 5, 0))
    assert game.points(Share((3, 0, 5, 0)), own) == 5 * 4 + 3 * 3
    assert game.answer_offer(Share((4, 2, 5, 1)), own, {own[::-1]: 1}, 0) == Share((4, 2, 0, 1))


def test_every_pair_of_priorities_is_dealt():
    assert len({GAME.deal_priorities(seed) for seed in range(400)}) == 36


@given(
    orders, st.sampled_from([None, *ITEMS]), st.lists(st.sets(st.sampled_from(Intent)), max_size=6)
)
def test_autopilot_always_explains_itself_and_keeps_its_secret(own, belief, turns):
    earlier = []
    for heard in turns:
        chosen = plan(own, belief, heard, earlier, 1.25)
        assert chosen.dials.intents
        assert chosen.dials.strength == 1.25
        assert chosen.dials.desire in (None, own[0])
        assert chosen.dials.belief in (None, belief)
        assert [item for item in ITEMS if item in chosen.reason] in ([], [belief])
        earlier.append(chosen.dials)


def test_autopilot_asks_until_it_knows_and_then_acts_on_it():
    own = (FOOD, WATER, FIREWOOD)
    assert (
        Intent.DISCOVER_PREFERENCE in plan(own, None, {Intent.BUILD_RAPPORT}, [], 1).dials.intents
    )
    assert plan(own, None, {Intent.DISCOVER_PREFERENCE}, [], 1).dials.desire == FOOD
    told = [SteeringSettings(intents={Intent.DESCRIBE_NEED: 1, Intent.SHOW_EMPATHY: 1})]
    trade = plan(own, WATER, {Intent.DESCRIBE_NEED}, told, 1).dials
    assert (trade.desire, trade.belief, *trade.intents) == (
        None,
        WATER,
        Intent.PROMOTE_COORDINATION,
    )
