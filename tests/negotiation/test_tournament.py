import json
import random
from dataclasses import replace
from itertools import product

import pytest

from tests import made_up
from tomviz.negotiation.agent import voice
from tomviz.negotiation.agent.exchanges import Insight, Role
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.phrases import filled, wordings_of
from tomviz.negotiation.agent.script import Step
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.game import Game, Share
from tomviz.negotiation.tournament import games, report, run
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


def test_a_partner_understands_every_taught_wording_of_every_split():
    game, draws = Game(CAMPSITE), random.Random(0)
    wordings = [
        (step, own) for step in Step for own in wordings_of(step, False) if "{terms}" in own
    ]
    for (step, wording), terms in product(wordings, wordings_of("terms", False)):
        share = draws.choice(game.shares())
        found = understand(filled(wording.format(terms=terms), game, share.counts), CAMPSITE)
        assert (found.listener_gets, found.valid, found.closes) == (share, True, step is Step.DEAL)


@pytest.fixture
def speaking_in_labels(monkeypatch):
    labels = {"offers": "me {mine}, you {yours}", "acceptances": "deal", "farewells": "bye"}
    labels |= {"refusals": "no,", "confirmations": "yes", "corrections": "no,"}
    words = games._words() | {kind: [label] for kind, label in labels.items()}
    monkeypatch.setattr(games, "_words", lambda: words)
    monkeypatch.setattr(games, "_WORDED", {n: str(n) for n in (1, 2, 3)})


@pytest.mark.usefixtures("short_replies", "speaking_in_labels")
def test_an_agent_that_misstates_its_offers_is_caught(camp, monkeypatch):
    opponent = replace(Opponent.of(camp.client, []), roles=(Role.STEERED,))
    honest = play(opponent, PEOPLE, 0, Insight.TRUTH)
    assert honest.query("offers")["valid"].all() and honest["deal_was_said"].all()
    assert (REASON in honest["said"][0], "Our party" in honest["said"][0]) == (True, False)
    generous = f"How about {Game(CAMPSITE).both_ways(Share((0, 0, 0)))}?"
    monkeypatch.setattr(voice, "filled", lambda *_, **__: generous)
    lying = play(opponent, PEOPLE, 0, Insight.TRUTH)
    assert not (lying["valid"][0] or lying["deal_was_said"][0])


@pytest.mark.usefixtures("speaking_in_labels")
def test_the_command_plays_every_game_five_ways(tomviz, trained, model, monkeypatch):
    monkeypatch.setattr(run, "load_dialogues", made_up.load_dialogues)
    monkeypatch.setattr(run, "participants_of", lambda _: PEOPLE)
    printed = json.loads(tomviz("tournament", "--games", 2, *model, "--json")[1])
    rows = find(Result, name=printed["id"]).games
    assert (len(rows), rows.groupby("game")["partner_order"].nunique().max()) == (10, 1)
    own = {row["insight"]: row["value"] for row in printed["all"] if row["measure"] == "own_points"}
    assert own == rows.groupby("insight")["own_points"].mean().to_dict()


def test_the_shipped_games_points_follow_from_their_last_words():
    shipped = find(Result, name="tournament-smollm2-360m")
    last = shipped.exchanges.groupby(["game", "insight"])["reply"].last().reset_index()
    for row in shipped.games.merge(last).query("deal").itertuples():
        gets, order = understand(row.reply, CAMPSITE).listener_gets, row.partner_order.split(" > ")
        assert Game(CAMPSITE).points(gets, order) == row.partner_points


def test_a_lead_is_paired_game_by_game():
    shipped = find(Result, name="tournament-smollm2-360m")
    rows = shipped.games.assign(own_points=shipped.games.eval("10 * game + (insight == 'on')"))
    lead = report.lead(report.games_of(replace(shipped, games=rows)), "own_points", Insight.OFF)
    assert (lead.low, lead.value, lead.high) == pytest.approx((1, 1, 1))
