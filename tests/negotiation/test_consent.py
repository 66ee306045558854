# ruff: noqa: F811
"""No deal closes without a plain yes or a confirmation. The turns here are model-written."""

import random
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.negotiation.test_playing import SEED, play, untrained  # noqa: F401
from tomviz import api
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Act, Controls, Kind, Role
from tomviz.negotiation.agent.hearing.consent import is_plain_yes
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.review import overpaying
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE, DEAL_OR_NO_DEAL
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.negotiation.scenarios.game import Haggle
from tomviz.negotiation.tournament import games
from tomviz.store.catalogue import all_results

TABLE = next(n for n in range(99) if Haggle(BARGAIN).deal_stakes(n).listing.price == 250)
HAGGLE = Negotiation(TABLE, scenario=BARGAIN)
GAMES = [Negotiation(SEED, scenario=own) for own in (CAMPSITE, DEAL_OR_NO_DEAL, defined(EXAMPLE))]
ASKED = "How about we settle on $200?"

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


@pytest.mark.parametrize("game", [*GAMES, HAGGLE], ids=lambda game: game.scenario.name)
def test_a_turn_that_agrees_to_nothing_closes_nothing_even_when_asked_to_confirm(play, game):
    offered = play("Make me an offer", chat=game)
    for chat in (offered, play("Great", chat=offered)):
        offer = game.game.both_ways(chat.on_the_table)
        said = [turn.format(offer=offer) for turn in NO_AGREEMENT]
        assert [turn for turn in said if play(turn, chat=chat).ending] == []


@pytest.mark.parametrize(
    ("name", "game"), [("campsite", GAMES[0]), ("bargain", HAGGLE), ("job", GAMES[2])]
)
def test_no_turn_that_was_written_blind_closes_wrongly(play, name, game):
    turns = tomllib.loads(Path(__file__).with_name("blind_turns.toml").read_text("utf-8"))
    offered = play("Make me an offer", chat=game)
    for chat in (offered, play("Great", chat=offered)):
        assert [t for t in turns["agree_to_nothing"][name] if play(t, chat=chat).ending] == []


def test_the_same_holds_with_autopilot_off(trained, short_replies):
    opponent = replace(Opponent.of(trained.client, all_results()), roles=(Role.STEERED,))
    by_hand = Controls(autopilot=False)
    offered = opponent.answer(GAMES[0], "Make me an offer", Controls())
    for turn in ("Great deal.", "1 water for me, you take the rest"):
        asked = opponent.answer(offered, turn, by_hand)
        assert (asked.ending, asked.talks[-1].reply.endswith("Is it a deal?")) == (None, True)
        assert opponent.answer(asked, "yes", by_hand).ending.user_takes == asked.on_the_table


@pytest.mark.parametrize("turn", PLAIN + games._words()["acceptances"])
def test_a_plain_yes_closes_at_once(play, turn):
    offered = play("Make me an offer")
    assert play(turn, chat=offered).ending.user_takes == offered.on_the_table


@pytest.mark.parametrize("turn", LOOSE)
def test_a_loose_yes_is_asked_about_once(play, turn):
    offered = play("Make me an offer")
    asked = import_chat(export_chat(play(turn, chat=offered), "tiny"))
    assert (asked.ending, asked.awaits_a_yes) == (None, True)
    assert play("Correct", chat=asked).ending.user_takes == offered.on_the_table
    assert play("No", chat=asked).ending is None


def test_any_other_word_beside_a_plain_yes_makes_it_doubtful():
    draws = random.Random(0)
    others = ["not", "no", "if", "but", "maybe", "?", "...", "later", "lol", "never", "2", "hardly"]
    for _ in range(500):
        words = draws.choice(PLAIN + games._words()["acceptances"]).split()
        words.insert(draws.randint(0, len(words)), draws.choice(others))
        assert not is_plain_yes(" ".join(words), ASKED, confirms=True), words


def test_a_yes_that_may_answer_something_else_is_doubtful():
    stands = "I need food most. My offer stands: we settle on $200."
    assert [is_plain_yes(turn, stands) for turn in ("ok", "Deal")] == [False, True]
    assert [is_plain_yes("Agreed", to) for to in (ASKED, f"Cold? {ASKED}")] == [True, False]
    assert is_plain_yes("ok deal", f"Cold? {ASKED}")


def test_a_yes_to_whether_it_heard_rightly_takes_no_earlier_offer(play):
    chat = play("Make me an offer", "3 water and 3 food", "Deal")
    assert (chat.talks[1].act.kind, chat.ending) == (Kind.CONFIRM, None)


def test_an_offer_that_suits_it_is_said_back_and_binds_on_a_yes(play):
    asked = play("1 water for me, you take the rest")
    assert (asked.ending, asked.on_the_table.counts) == (None, (0, 1, 0))
    assert "you get 1 water. Is it a deal?" in asked.talks[-1].reply
    assert play("yes", chat=asked).ending.user_takes.counts == (0, 1, 0)
    assert asked.after_offer(asked.on_the_table, Controls()).ending.user_takes.counts == (0, 1, 0)


def test_a_price_above_the_limit_is_asked_about_however_plain_the_yes(play, untrained):
    offered = play("Best price?", chat=HAGGLE)
    asked = play("Deal", chat=offered)
    assert offered.on_the_table.counts[0] > HAGGLE.stakes.ceiling
    assert asked.talks[-1].reply.endswith("is within your budget. Is it a deal?")
    assert str(HAGGLE.stakes.ceiling) not in asked.talks[-1].reply
    assert f"limit of ${HAGGLE.stakes.ceiling}" in overpaying(HAGGLE.stakes, offered.on_the_table)
    corrected = untrained.replay(asked, Controls(), lambda _: None, False, Act(Kind.ACCEPT))
    assert (asked.ending, corrected.ending) == (None, None)
    assert play("yes", chat=asked).ending.user_takes == offered.on_the_table


@pytest.mark.parametrize(("probed", "kept"), [(180, 180), (1797, None)])
def test_no_buyer_is_read_as_hoping_to_pay_over_the_listing(trained, monkeypatch, probed, kept):
    prices = Prices.flat(np.array([probed, 250]))
    monkeypatch.setattr("tomviz.negotiation.agent.opponent.reading_from", lambda *_: prices)
    opponent = Opponent.of(trained.client, all_results(), BARGAIN)
    assert opponent.answer(HAGGLE, "Was it built after 2012?", Controls()).reading.price == kept


def test_a_price_above_the_listing_is_kept_off_the_table_until_it_is_confirmed(play):
    asked = play("I'll pay $300", chat=HAGGLE)
    assert (asked.on_the_table, asked.talks[-1].act.kind) == (None, Kind.CONFIRM)
    warned = play("yes", chat=asked)
    assert "more than the listed price of $250" in warned.talks[-1].reply
    assert play("yes", chat=warned).ending.user_takes.counts == (300,)


@pytest.mark.parametrize(
    ("scenario", "turn", "offer"),
    [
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
    ],
)
def test_a_number_that_is_turned_down_or_is_no_bid_makes_no_offer(scenario, turn, offer):
    assert api.parse_offer(turn, scenario=scenario) == offer
