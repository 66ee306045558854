import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.published import order_of
from tomviz.negotiation.dialogues.sources import load_dialogues
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.game import Game, Haggle, Share, outcomes_for
from tomviz.negotiation.scenarios.scenario import SCENARIOS
from tomviz.storage import data_dir

FOOD, WATER, FIREWOOD = ITEMS = CAMPSITE.items
GAME = Game(CAMPSITE)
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


@given(orders, orders)
def test_pareto_optimal_splits_are_those_that_no_other_dominates(own, other):
    outcomes, at = outcomes_for(CAMPSITE, own), CAMPSITE.orders.index(other)
    points = [(GAME.points(GAME.rest(s), own), GAME.points(s, other)) for s in GAME.shares()]
    assert list(zip(outcomes.own, outcomes.other[at], strict=True)) == points
    dominated = [any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points) for p in points]
    assert (~outcomes.optimal[at]).tolist() == dominated


def test_casinos_people_reach_the_published_share_of_pareto_optimal_deals(real_datasets):
    def is_optimal(one):
        outcomes = outcomes_for(CAMPSITE, one.priorities[1])
        order = CAMPSITE.orders.index(one.priorities[0])
        return outcomes.optimal[order, outcomes.shares.index(one.deal)]

    deals = [is_optimal(one) for one in load_dialogues("casino") if one.deal]
    assert (len(deals), sum(deals) / len(deals)) == (1005, pytest.approx(0.67, abs=0.01))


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


def test_every_pair_of_priorities_is_dealt():
    assert len({GAME.deal_priorities(seed) for seed in range(400)}) == 36


@given(st.integers(0, 2**32))
def test_a_haggle_always_leaves_room_for_a_deal(seed):
    stakes = Haggle(BARGAIN).deal_stakes(seed)
    assert 0 < stakes.floor < stakes.ceiling < stakes.listing.price
