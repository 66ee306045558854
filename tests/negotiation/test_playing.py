"""Whole games, in turns that are their own labels. The plain draft stands in for each reply."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.negotiation.games import SEED
from tomviz.api._chat import Chat
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Act, Controls, Insight, Kind
from tomviz.negotiation.agent.review import is_optimal, verdict, worked_out_at
from tomviz.negotiation.agent.strategy import Position, decide
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.negotiation.scenarios.game import Game, Share
from tomviz.negotiation.tournament.games import understand

GAME = Game(CAMPSITE)
FOOD, WATER, FIREWOOD = CAMPSITE.items
shares, orders = st.sampled_from(GAME.shares()), st.sampled_from(CAMPSITE.orders)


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
    offered = play("need firewood")
    assert offered.on_the_table.counts[2] == 3
    done = play("deal", chat=offered)
    said = [understand(talk.reply, CAMPSITE).listener_gets for talk in done.talks]
    assert said == [done.ending.user_takes] * 2 == [offered.on_the_table] * 2
    assert (is_optimal(done), worked_out_at(done)) == (True, 1)
    assert "From turn 1 on, it knew that you need firewood most" in verdict(done)
    assert offered.after_offer(offered.on_the_table, Controls()).ending == done.ending


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("ask most", "I need food most"),
        ("ask least", "I need firewood least"),
        ("ask item water", "I could use some water"),
        ("ask order", "I need food, then water, then firewood"),
        ("ask guess", "can't tell yet"),
        ("chat (5%)", "didn't quite follow"),
        ("bye (50%)", "didn't quite follow"),
        ("deal", "no offer on the table"),
        ("me 40 water", "doesn't add up"),
        ("who 2 water 1 food", "do you mean that you get 1 food and 2 water?"),
    ],
)
def test_a_turn_gets_its_answer_and_ends_nothing(play, asked, answer):
    chat = play(asked)
    assert (answer in chat.talks[-1].reply, chat.ending) == (True, None)


def test_it_concedes_when_refused_and_says_when_a_favour_costs_something(play):
    chat = play("need firewood", "no", "no", "no")
    kept = [GAME.points(act.share, (FOOD, WATER, FIREWOOD)) for act in chat.offers]
    assert kept == sorted(kept, reverse=True) != [kept[0]] * len(kept)
    assert "something back" in play("need firewood", "me 2 food").talks[-1].reply


@given(st.lists(st.sampled_from(["no", *map("need {}".format, CAMPSITE.items)]), max_size=6))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
def test_nothing_that_it_learns_makes_it_take_a_concession_back(play, turns):
    chat = play("need water", *turns)
    kept = [GAME.points(act.share, (FOOD, WATER, FIREWOOD)) for act in chat.offers]
    assert kept == sorted(kept, reverse=True)


def test_terms_that_it_has_agreed_to_outlast_a_remark(play):
    agreed = play("me 1 water, you rest")
    assert play("need firewood", chat=agreed).on_the_table == agreed.on_the_table


def test_it_never_passes_off_its_standing_offer_as_a_new_one(play):
    offered = play("me all each")
    again = play("me all each", chat=offered)
    assert again.on_the_table == offered.on_the_table
    assert "the best I can do" in again.talks[-1].reply


@pytest.mark.parametrize("turn", ["maybe", "who 2 water 1 food", "me 1 water, you rest"])
def test_a_question_is_answered_even_while_it_checks_the_terms(play, turn):
    chat = play("ask offer", f"{turn}, ask least")
    assert chat.awaits_a_yes and "I need firewood least" in chat.talks[-1].reply


def test_offers_are_evidence_and_each_insight_knows_what_it_should(play):
    chat = play("me 3 water 2 food, you rest")
    beliefs = {own: chat.belief(Controls(insight=own)) for own in Insight}
    best = {own: CAMPSITE.orders[chances.argmax()] for own, chances in beliefs.items()}
    assert best[Insight.WORDS] == best[Insight.WRONG][::-1] == (WATER, FOOD, FIREWOOD)
    assert best[Insight.TRUTH] == chat.user_order
    assert np.ptp(beliefs[Insight.OFF]) == 0


def test_a_counter_offer_is_taken_to_be_worth_more_than_what_it_refuses(play):
    offered = play("Make me an offer")
    countered = play("no, me 2 food 3 water, you rest", chat=offered)
    for order, chance in zip(CAMPSITE.orders, countered.belief(Controls()), strict=True):
        gain = GAME.points(Share((2, 3, 0)), order) - GAME.points(offered.on_the_table, order)
        assert gain >= 0 or chance < 0.05


def test_a_correction_replaces_what_was_heard_and_reopens_the_game(play, untrained):
    done = play("need firewood", "yes")
    corrected = untrained.replay(done, Controls(), lambda _: None, False, Act(Kind.REFUSE))
    assert (bool(done.ending), corrected.ending) == (True, None)
    assert [talk.said for talk in corrected.talks] == ["need firewood", "yes"]


def test_a_seller_comes_down_but_never_below_its_floor(play):
    chat = play("ask offer", *["pay 1"] * 6, chat=Negotiation(0, scenario=BARGAIN))
    prices, stakes = [act.takes[0] for act in chat.offers], chat.stakes
    assert stakes.listing.price > prices[0] > prices[-1] >= stakes.floor
    done = play("Deal.", chat=import_chat(export_chat(chat, "tiny")))
    assert done.points == (stakes.ceiling - prices[-1], prices[-1] - stakes.floor)


def test_a_defined_scenario_is_played_at_once(play):
    said = "me 1 remote days 1 holiday weeks, you rest"
    chat = play(said, chat=Negotiation(0, scenario=defined(EXAMPLE)))
    assert chat.talks[0].heard.share == Share((0, 1, 1))
    assert (chat if chat.ending else play("Deal", chat=chat)).ending.user_takes == chat.on_the_table


def test_python_sees_the_offer_and_the_outcome_and_may_talk_on(untrained):
    chat = Chat(replace(untrained, roles=()), Negotiation(SEED))
    assert (chat.offer, chat.outcome) == (None, None)
    chat.say("need firewood")
    offer = chat.offer
    chat.say("deal")
    points = {"user": 5 * offer[FIREWOOD] + 4 * offer[WATER] + 3 * offer[FOOD]}
    points["agent"] = 36 - 5 * offer[FOOD] - 4 * offer[WATER] - 3 * offer[FIREWOOD]
    assert "game is over" in chat.say("I take it all")["steered"]
    assert chat.outcome == {"deal": offer, "points": points}
