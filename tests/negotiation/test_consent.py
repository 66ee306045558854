"""No deal closes without a plain yes or a confirmation. Each turn is its own label."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tests.negotiation.games import HAGGLE, SEED, as_label, heard
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Act, Controls, Kind, Role, Topic
from tomviz.negotiation.agent.hearing import Label, Standing, act_of
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.review import meanings, overpaying
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.store.catalogue import all_results

GAMES = [Negotiation(SEED), Negotiation(SEED, scenario=defined(EXAMPLE)), HAGGLE]
DOUBTFUL = [
    "maybe",
    "deal (65%)",
    "yes (65%)",
    "me {table}",
    "yes, me {table} (65%)",
    "deal, maybe",
    "deal, ask why",
    "yes, need water",
]


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.scenario.name)
def test_only_a_confident_and_unmixed_yes_ever_closes_and_on_the_terms_that_stood(play, game):
    draws, closed = random.Random(0), 0
    item = next(iter(game.scenario.items), "")
    terms = [f"me 1 {item}", f"who 1 {item}", "me 1 each"] if item else ["pay 100", "pay 240"]
    others = ["maybe", "no", "bye", "chat", "rude", "ask offer", "ask why", f"need {item}", *terms]
    offered = play("ask offer", chat=game)
    for _ in range(60):
        chat = offered
        for _ in range(4):
            clauses = draws.sample([*others, *["deal", "yes"] * 4], draws.randint(1, 2))
            percent = draws.choice([10, 65, 85, 100, 100])
            before, chat = chat, play(f"{', '.join(clauses)} ({percent}%)", chat=chat)
            if chat.ending and chat.ending.user_takes:
                closed += 1
                assert chat.ending.user_takes == before.on_the_table
                assert {*clauses} <= {"deal", "yes"}
                assert percent >= 70
            if chat.ending:
                break
    assert closed >= 3


@pytest.mark.parametrize("turn", ["deal", "yes", "yes, deal (70%)"])
def test_a_plain_yes_closes_at_once(play, turn):
    offered = play("ask offer")
    assert play(turn, chat=offered).ending.user_takes == offered.on_the_table


@pytest.mark.parametrize("turn", DOUBTFUL)
def test_a_doubtful_yes_is_asked_about_once(play, turn):
    offered = play("ask offer")
    said = turn.format(table=as_label(offered.on_the_table.counts, CAMPSITE))
    asked = import_chat(export_chat(play(said, chat=offered), "tiny"))
    assert (asked.ending, asked.awaits_a_yes) == (None, True)
    assert play("yes (75%)", chat=asked).ending.user_takes == offered.on_the_table
    assert [play(own, chat=asked).ending for own in ("no", "maybe", "yes (65%)")] == [None] * 3


def binds(said, label="deal", step=Topic.OFFER, trusted=True):
    """With a model that is fairly sure of that label."""
    standing = Standing(Act(Kind.OFFER, (200,), asks=step), (200,))
    act = act_of(Label(label, 0.8, trusted), Scene(BARGAIN, None, "Is it a deal?", said), standing)
    return act.kind is Kind.ACCEPT and act.sure


@pytest.mark.parametrize(
    "said",
    [
        "Deal, stay warm!",
        "Okay okay, deal. Come and meet the dog!",
        "My late husband always did this, and I shall manage. I accept, thank you.",
        "Deal. Can\N{RIGHT SINGLE QUOTATION MARK}t wait to ride it.",
        "yesss deal!! ill bring u some tarts",
    ],
)
def test_a_clear_acceptance_closes_among_other_words(said):
    assert binds(said, step=None)
    assert not binds(said, "maybe", None)
    assert [binds(said, step=own, trusted=False) for own in (None, Topic.OFFER)] == [False, True]


@pytest.mark.parametrize("step", [None, Topic.OFFER])
def test_a_smaller_model_closes_nothing_on_a_turn_that_only_starts_like_a_yes(step):
    assert not binds("Sold! To whoever comes next.", step=step, trusted=False)


@pytest.mark.parametrize("asks", [None, Topic.OFFER])
@pytest.mark.parametrize(
    "said",
    [
        "That works for you",
        "Got it, I understand the offer.",
        "I accept your right to ask whatever you like.",
    ],
)
def test_no_model_closes_without_a_plain_yes_however_sure_it_is(said, asks):
    scene = Scene(BARGAIN, None, "Is it a deal?", said)
    act = act_of(
        Label("deal", 1, True), scene, Standing(Act(Kind.OFFER, (200,), asks=asks), (200,))
    )
    assert (act.kind, act.sure) == (Kind.ACCEPT, False)


def test_an_answer_to_what_it_heard_adds_to_those_terms_unless_it_changes_them(play):
    asked = play("who 3 firewood")
    assert asked.talks[-1].act.kind is Kind.CONFIRM
    answers = ("yes, me 1 water", "who 3 firewood", "me 1 firewood", "no, me 1 water")
    assert [play(own, chat=asked).talks[-1].heard for own in answers] == [
        Act(Kind.OFFER, takes)
        for takes in [(None, 1, 3), (None, None, 3), (None, None, 1), (None, 1, None)]
    ]


def test_other_items_in_answer_to_what_it_heard_are_not_added_without_asking(play):
    asked = play("who 2 water")
    answers = ("me 2 food", "me 2 food 2 water")
    assert [play(own, chat=asked).talks[-1].heard.sure for own in answers] == [False, True]


def test_a_mishearing_that_is_denied_counts_for_nothing(play):
    bid = play("pay 100", chat=HAGGLE)
    halfway = play("pay 5 (30%)", "no", "pay middle", chat=bid).talks[-1].heard.takes
    assert halfway == ((100 + bid.on_the_table.counts[0]) // 2,)
    offered = play("need firewood")
    denied = play(*["who 1 water", "no"] * 3, "no", chat=offered)
    assert denied.on_the_table == play("no", chat=offered).on_the_table


def test_no_correction_takes_an_offer_that_the_turn_did_not_answer(play):
    chats = [play("ask offer", *turns, "yes (30%)") for turns in ([], ["who 3 water 3 food"])]
    assert ["I accepted" in meanings(own, own.talks[-1]) for own in chats] == [True, False]


def test_terms_that_it_heard_and_could_not_work_out_close_nothing(play):
    assert binds("Deal", "deal") and not binds("Deal", "deal, pay middle")
    standing, scene = (
        Standing(Act(Kind.OFFER, (1, 1, 1)), (2, 2, 2)),
        Scene(CAMPSITE, None, "", "Deal"),
    )
    assert not act_of(Label("deal, me 2 blankets"), scene, standing).sure


def test_no_price_in_words_goes_unnoticed():
    tens = "ten twenty thirty forty fifty sixty seventy eighty ninety eleven twelve thirteen"
    assert [word for word in tens.split() if binds(f"Deal, {word} dollars.")] == []


def test_a_turn_of_one_word_over_and_over_is_no_yes():
    assert not binds("ok " * 130 + "then what")


def test_a_yes_may_repeat_the_terms_but_not_add_any_that_went_unheard():
    assert binds("$200, deal", "deal, pay 200")
    assert not any(binds(said) for said in ("Yes. For $150.", "Deal, with twenty off"))
    assert not binds("Deal, at $150", "deal, pay 200")
    standing, said = Standing(Act(Kind.OFFER, (1, 1, 1)), (2, 2, 2)), "Deal, and throw in the wood"
    scene = Scene(CAMPSITE, None, "Is it a deal?", said)
    assert not act_of(Label("deal", 1, True), scene, standing).sure


def test_a_reservation_beside_a_yes_makes_it_doubtful_however_sure_the_model_is():
    draws = random.Random(0)
    plain = ["Deal", "ok sure", "ya", "Sure thing!", "I accept", "Yes please", "OK, deal. Thanks!"]
    others = ["not", "no", "if", "but", "maybe", "?", "...", "later", "never", "2", "hardly"]
    assert all(map(binds, [*plain, "Yes. Have a good trip!"]))
    assert not any(map(binds, ["Oh, lovely. Sure.", "Only if it works. Deal.", "Deal with it"]))
    assert not any(map(binds, ["Yes. If my wife agrees.", "Deal! Not.", "I accept that it's old"]))
    for _ in range(300):
        words = draws.choice(plain).replace("!", "").replace(".", ",").split()
        words.insert(draws.randint(0, len(words)), draws.choice(others))
        assert not binds(" ".join(words)), words


def test_any_stray_word_makes_a_yes_doubtful_to_a_smaller_model():
    draws = random.Random(0)
    plain = ["Deal", "ok sure", "ya", "Sure thing", "I accept", "Yes please", "OK, deal, thanks"]
    assert all(binds(said, step=None, trusted=False) for said in plain)
    for _ in range(300):
        words = draws.choice(plain).split()
        words.insert(draws.randint(0, len(words)), draws.choice(["lol", "right,", "dream", "you"]))
        assert not binds(" ".join(words), step=None, trusted=False), words


def test_a_yes_to_other_terms_is_an_offer_of_them(play):
    chat = play("ask offer", "deal, me all each")
    assert (chat.talks[-1].heard.kind, chat.ending) == (Kind.OFFER, None)


def test_a_yes_that_may_answer_something_else_is_doubtful(play):
    talked = play("ask offer", "chat")
    assert [bool(play(turn, chat=talked).ending) for turn in ("yes", "deal")] == [False, False]
    standing, asked = Standing(Act(Kind.OFFER, (200,)), (200,)), "How about $200?"
    sure = [heard("yes", BARGAIN, standing, last).sure for last in (asked, f"Cold? {asked}")]
    assert sure == [True, False]
    assert heard("deal", BARGAIN, standing, f"Cold? {asked}").sure


@pytest.mark.parametrize("turn", ["yes", "deal"])
def test_a_yes_to_whether_it_heard_rightly_takes_no_earlier_offer(play, turn):
    chat = play("ask offer", "who 3 water 3 food", turn)
    assert (chat.talks[1].act.kind, chat.ending) == (Kind.CONFIRM, None)
    assert chat.talks[2].heard == Act(Kind.OFFER, (3, 3, 0))
    assert "misheard" in play("no", chat=chat.undone()).talks[-1].reply


def test_the_same_holds_with_autopilot_off(trained):
    opponent = replace(Opponent.of(trained.client, all_results()), roles=(Role.STEERED,))
    by_hand = Controls(autopilot=False)
    offered = opponent.answer(GAMES[0], "ask offer", Controls())
    for turn in ("maybe", "me 1 water, you rest"):
        asked = opponent.answer(offered, turn, by_hand)
        assert (asked.ending, asked.talks[-1].reply.endswith("Is it a deal?")) == (None, True)
        assert opponent.answer(asked, "yes", by_hand).ending.user_takes == asked.on_the_table


def test_an_offer_that_suits_it_is_said_back_and_binds_on_a_yes(play):
    asked = play("me 1 water, you rest")
    assert (asked.ending, asked.on_the_table.counts) == (None, (0, 1, 0))
    assert "you get 1 water. Is it a deal?" in asked.talks[-1].reply
    assert play("yes", chat=asked).ending.user_takes.counts == (0, 1, 0)
    assert asked.after_offer(asked.on_the_table, Controls()).ending.user_takes.counts == (0, 1, 0)


def test_a_price_above_the_limit_is_asked_about_however_plain_the_yes(play, untrained):
    offered = play("ask offer", chat=HAGGLE)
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
    monkeypatch.setattr("tomviz.negotiation.agent.reading.reading_from", lambda *_: prices)
    opponent = Opponent.of(trained.client, all_results(), BARGAIN)
    assert opponent.answer(HAGGLE, "Was it built after 2012?", Controls()).reading.price == kept


def test_a_price_above_the_listing_is_kept_off_the_table_until_it_is_confirmed(play):
    asked = play("pay 300", chat=HAGGLE)
    assert (asked.on_the_table, asked.talks[-1].act.kind) == (None, Kind.CONFIRM)
    warned = play("yes", chat=asked)
    assert "that $300 is within your budget" in warned.talks[-1].reply
    assert play("yes", chat=warned).ending.user_takes.counts == (300,)
