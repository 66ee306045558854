"""Whole games in words. The tiny model says nothing usable, so a rule words every reply."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.api._chat import Chat
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Act, Controls, Insight, Kind, Role
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.review import is_optimal, verdict, worked_out_at
from tomviz.negotiation.agent.strategy import Position, decide
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.negotiation.scenarios.game import Game, Share
from tomviz.negotiation.tournament.games import understand

GAME = Game(CAMPSITE)
FOOD, WATER, FIREWOOD = CAMPSITE.items
SEED = next(
    seed
    for seed in range(999)
    if GAME.deal_priorities(seed) == ((FIREWOOD, WATER, FOOD), (FOOD, WATER, FIREWOOD))
)
shares, orders = st.sampled_from(GAME.shares()), st.sampled_from(CAMPSITE.orders)


@pytest.fixture
def untrained(camp, short_replies):
    return Opponent(camp.client, None, None, (Role.STEERED,))


@pytest.fixture
def play(untrained):
    def say(*turns, chat=Negotiation(SEED), controls=Controls()):  # noqa: B008
        for turn in turns:
            chat = untrained.answer(chat, turn, controls)
        return chat

    return say


@given(orders, st.lists(shares, min_size=1, max_size=8))
def test_it_keeps_half_never_goes_back_and_stands_by_each_offer(order, wishes):
    position = Position(CAMPSITE, 0, order, np.full(6, 1 / 6), None, (), (), 0)
    for wish in wishes:
        decision = decide(position, wish.counts)
        kept = [
            GAME.points(GAME.rest(one), order) for one in (*position.offered, *decision.options)
        ]
        assert min(kept) >= 18
        if decision.grants or decision.improves:
            return
        assert max(kept[len(position.offered) :]) <= min(kept[: len(position.offered)], default=36)
        offered = (*position.offered, decision.options[0])
        position = replace(position, offered=offered, refusals=len(offered))
        assert decide(position, offered[-1].counts).grants


def test_a_stated_need_is_met_and_a_spoken_yes_closes_that_very_deal(play):
    offered = play("We get so cold at night.")
    assert "you need firewood" in offered.talks[-1].reply
    assert offered.on_the_table.counts[2] == 3
    done = play("OK, I accept your offer.", chat=offered)
    said = [understand(talk.reply, CAMPSITE).listener_gets for talk in done.talks]
    assert said == [done.ending.user_takes] * 2 == [offered.on_the_table] * 2
    assert (is_optimal(done), worked_out_at(done)) == (True, 1)
    assert "From turn 1 on, it knew that you need firewood most" in verdict(done)
    assert offered.after_offer(offered.on_the_table, Controls()).ending == done.ending


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("What do you need most?", "I need food most"),
        ("What do you need least?", "I need firewood least"),
        ("Do you need any water?", "I could use some water"),
        ("ok deal", "no offer on the table"),
        ("Give me 40 water", "doesn't add up"),
        ("2 water and 1 food", "do you mean that you get 1 food and 2 water?"),
    ],
)
def test_a_turn_gets_its_answer_and_ends_nothing(play, asked, answer):
    chat = play(asked)
    assert (answer in chat.talks[-1].reply, chat.ending) == (True, None)


def test_it_concedes_when_refused_and_says_when_a_favour_costs_something(play):
    chat = play("I need firewood", "no", "no", "no")
    kept = [GAME.points(act.share, (FOOD, WATER, FIREWOOD)) for act in chat.offers]
    assert kept == sorted(kept, reverse=True) != [kept[0]] * len(kept)
    assert "something back" in play("I need firewood", "I want 2 food too").talks[-1].reply


def test_offers_are_evidence_and_each_insight_knows_what_it_should(play):
    chat = play("I take 3 water and 2 food, and you get the rest")
    beliefs = {own: chat.belief(Controls(insight=own)) for own in Insight}
    best = {own: CAMPSITE.orders[chances.argmax()] for own, chances in beliefs.items()}
    assert best[Insight.WORDS] == best[Insight.WRONG][::-1] == (WATER, FOOD, FIREWOOD)
    assert best[Insight.TRUTH] == chat.user_order
    assert np.ptp(beliefs[Insight.OFF]) == 0


def test_a_counter_offer_is_taken_to_be_worth_more_than_what_it_refuses(play):
    offered = play("Make me an offer")
    countered = play("No, I take 2 food and 3 water, and you get the rest.", chat=offered)
    for order, chance in zip(CAMPSITE.orders, countered.belief(Controls()), strict=True):
        gain = GAME.points(Share((2, 3, 0)), order) - GAME.points(offered.on_the_table, order)
        assert gain >= 0 or chance < 0.05


def test_a_correction_replaces_what_was_heard_and_reopens_the_game(play, untrained):
    done = play("I need firewood", "fine")
    corrected = untrained.replay(done, Controls(), lambda _: None, False, Act(Kind.REFUSE))
    assert (bool(done.ending), corrected.ending) == (True, None)
    assert [talk.said for talk in corrected.talks] == ["I need firewood", "fine"]


def test_a_seller_comes_down_but_never_below_its_floor(play):
    chat = play("Best price?", *["How about $1?"] * 6, chat=Negotiation(0, scenario=BARGAIN))
    prices, stakes = [act.takes[0] for act in chat.offers], chat.stakes
    assert stakes.listing.price > prices[0] > prices[-1] >= stakes.floor
    done = play("Deal.", chat=import_chat(export_chat(chat, "tiny")))
    assert done.points == (stakes.ceiling - prices[-1], prices[-1] - stakes.floor)


def test_a_defined_scenario_is_played_at_once(play):
    said = "I'll take 1 remote day and one week, and you keep the rest"
    chat = play(said, chat=Negotiation(0, scenario=defined(EXAMPLE)))
    assert chat.talks[0].heard.share == Share((0, 1, 1))
    assert (chat if chat.ending else play("Deal", chat=chat)).ending.user_takes == chat.on_the_table


def test_python_sees_the_offer_and_the_outcome_and_may_talk_on(untrained):
    chat = Chat(replace(untrained, roles=()), Negotiation(SEED))
    assert (chat.offer, chat.outcome) == (None, None)
    chat.say("I need firewood")
    offer = chat.offer
    chat.say("ok deal")
    points = {"user": 5 * offer[FIREWOOD] + 4 * offer[WATER] + 3 * offer[FOOD]}
    points["agent"] = 36 - 5 * offer[FOOD] - 4 * offer[WATER] - 3 * offer[FIREWOOD]
    assert "game is over" in chat.say("I take it all")["steered"]
    assert chat.outcome == {"deal": offer, "points": points}
