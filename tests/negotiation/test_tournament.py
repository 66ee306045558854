import json
from dataclasses import replace

import pytest

from tests import made_up
from tomviz.negotiation.agent import phrases
from tomviz.negotiation.agent.exchanges import Insight, Role
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.game import Game, Share
from tomviz.negotiation.tournament import report, run
from tomviz.negotiation.tournament.games import REASON, Participant, play, understand
from tomviz.store.catalogue import find
from tomviz.store.result import Result

PEOPLE = [Participant(order[0], order, f"Our party needs {order[0]}.") for order in CAMPSITE.orders]


@pytest.mark.parametrize(
    ("reply", "valid"),
    [
        ("How about I take 3 food and 1 water, and you get 2 water and 3 firewood?", True),
        ("How about I take 3 food and 2 water, and you get 2 water and 3 firewood?", False),
        ("I take 3 food and 1 water. You get 2 water and 3 firewood.", False),
        ("I have two water. I take 3 food and 1 water, and you get 2 water and 3 firewood.", False),
    ],
)
def test_a_partner_finds_an_offer_valid_only_if_it_is_one_split_that_adds_up(reply, valid):
    assert understand(reply, CAMPSITE).valid is valid


def test_an_agent_that_misstates_its_offers_is_caught(camp, short_replies, monkeypatch):
    opponent = Opponent(camp.client, None, None, (Role.STEERED,))
    honest = play(opponent, PEOPLE, 0, Insight.TRUTH)
    assert honest[["offers", "valid", "deal_was_said"]].all(axis=None)
    assert (REASON in honest["said"][0], "Our party" in honest["said"][0]) == (True, False)
    generous = f"How about {Game(CAMPSITE).both_ways(Share((0, 0, 0)))}?"
    monkeypatch.setattr(phrases, "offer", lambda *_: generous)
    lying = play(opponent, PEOPLE, 0, Insight.TRUTH)
    assert not (lying["valid"][0] or lying["deal_was_said"][0])


def test_the_command_plays_every_game_five_ways(tomviz, trained, model, monkeypatch):
    monkeypatch.setattr(run, "load_dialogues", made_up.load_dialogues)
    monkeypatch.setattr(run, "participants_of", lambda _: PEOPLE)
    printed = json.loads(tomviz("tournament", "--games", 2, *model, "--json")[1])
    games = find(Result, name=printed["id"]).games
    assert (len(games), games.groupby("game")["partner_order"].nunique().max()) == (10, 1)
    own = {row["insight"]: row["value"] for row in printed["all"] if row["measure"] == "own_points"}
    assert own == games.groupby("insight")["own_points"].mean().to_dict()


def test_the_shipped_games_points_follow_from_their_last_words():
    shipped = find(Result, name="tournament-smollm2-360m")
    last = shipped.exchanges.groupby(["game", "insight"])["reply"].last().reset_index()
    for row in shipped.games.merge(last).query("deal").itertuples():
        gets, order = understand(row.reply, CAMPSITE).listener_gets, row.partner_order.split(" > ")
        assert Game(CAMPSITE).points(gets, order) == row.partner_points


def test_a_lead_is_paired_game_by_game():
    shipped = find(Result, name="tournament-smollm2-360m")
    games = shipped.games.assign(own_points=shipped.games.eval("10 * game + (insight == 'on')"))
    lead = report.lead(report.games_of(replace(shipped, games=games)), "own_points", Insight.OFF)
    assert (lead.low, lead.value, lead.high) == pytest.approx((1, 1, 1))
