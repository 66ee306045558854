# ruff: noqa: F811
"""Chat as a game: the table, corrections, endings, other scenarios and getting a game back."""

import base64
import zlib
from dataclasses import replace

import pytest

from tests.ui.negotiation import HOSTILE, only_the_tiny_model, say, settled, tiny  # noqa: F401
from tests.ui.pages import button, html_of, made_link, reloaded, said_by, text_of, upload, visit
from tests.ui.test_uploads import labelled
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, game_link
from tomviz.negotiation.agent.exchanges import Kind
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.store.catalogue import find
from tomviz.store.result import Result
from tomviz.ui import view
from tomviz.ui.negotiation import markup


def test_a_spoken_offer_is_drawn_accepted_in_words_and_set_against_the_frontier(tiny):
    app = visit("chat", seed="3")
    offered = say(app, "me 3 food 3 water 2 firewood (80%)").on_the_table
    assert "you&#x27;d take 3 food, 3 water and 2 firewood" in html_of(app)
    assert "Taken, 80% sure, as" in html_of(app)
    assert markup.shares(CAMPSITE, offered.counts) in html_of(app)
    assert "rule wrote" in html_of(app)
    done = say(app, "Deal")
    assert done.ending.user_takes == offered
    app.selectbox(key="guess").set_value(CAMPSITE.orders[0]).run()
    assert f"You score {done.points[0]} points" in said_by(app)
    assert any("Pareto frontier" in chart.proto.spec for chart in app.get("plotly_chart"))


def test_the_page_opens_on_the_short_game_whose_one_offer_is_taken_or_left(tiny):
    app, invitations = visit("chat"), []
    for turn in ("Hello", "need water", "spare food"):
        assert {"offer", "accept"}.isdisjoint(one.key for one in app.button)
        invitations.append(app.chat_input[0].placeholder[:11])
        offered = say(app, turn)
    assert invitations == ["Turn 1 of 3", "Turn 2 of 3", "Turn 3 of 3"]
    assert app.chat_input[0].placeholder.startswith("Take it or leave it")
    assert (app.query_params["rules"], "offer" in [one.key for one in app.button]) == ("short", 0)
    assert settled(app.button(key="accept").click().run()).ending.user_takes == offered.on_the_table
    assert settled(button(app, "Undo").click().run()) == offered
    assert (say(app, "No").ending.user_takes, text_of(app.subheader)) == (None, "No deal")
    assert settled(button(app, "Play again").click().run()).turns_left == 3


def test_a_last_turn_that_was_not_followed_is_asked_for_again(tiny):
    app = visit("chat")
    for turn in ("Hello", "Hello", "chat (5%)"):
        say(app, turn)
    assert app.chat_input[0].placeholder.startswith("Say that again")


def test_the_choice_of_game_outlasts_a_bargain_and_is_in_the_address(tiny):
    app = visit("chat")
    assert settled(app.button_group(key="game_length").set_value("full").run()).talk_turns is None
    for name in ("bargain", "campsite"):
        chat = settled(app.button_group(key="played").set_value(name).run())
        assert (chat.scenario.name, chat.talk_turns) == (name, None)
    assert settled(visit("chat", **app.query_params)) == chat
    short = settled(app.button_group(key="game_length").set_value("short").run())
    assert (settled(visit("chat", **app.query_params)), short.talk_turns) == (short, 3)


def test_a_click_corrects_what_was_understood(tiny):
    app = visit("chat")
    say(app, "Make me an offer")
    assert say(app, "Smashing").ending is None
    done = settled(button(app, "I accepted").click().run())
    assert (done.talks[-1].heard.kind, bool(done.ending)) == (Kind.ACCEPT, True)


def test_a_reload_takes_up_a_copy_of_the_game(tiny):
    chat = say(first := visit("chat"), "Hello")
    second = reloaded(first, "chat")
    assert settled(second) is chat
    assert (len(say(second, "Well?").talks), settled(first)) == (2, chat)
    assert "no longer has that game" in text_of(visit("chat", game="gone").info)


def test_a_link_carries_its_turns_to_another_server(tiny):
    say(first := visit("chat"), HOSTILE)
    chat, link = say(first, "Make me an offer"), made_link(first, "turns")
    say(first, "Well?")
    opened = settled(second := visit("chat", **link))
    assert (opened.turns, opened.on_the_table) == (chat.turns, chat.on_the_table)
    assert "<img" not in html_of(second) and "turns" not in second.query_params
    assert say(second, "Well?").turns == settled(first).turns


@pytest.mark.parametrize("name", ["turns", "free_turns"])
def test_turns_that_cannot_be_read_are_named_and_the_page_goes_on(tiny, name):
    bomb = base64.urlsafe_b64encode(zlib.compress(b" " * 10**7)).decode()
    for turns in (game_link(Negotiation(1))[:-20], "é!", bomb):
        app = visit("chat", talk="free" * (name == "free_turns"), **{name: turns})
        assert "turns can't be read" in text_of(app.error) and app.chat_input


def test_a_chat_says_when_it_outgrows_its_link(tiny, monkeypatch):
    monkeypatch.setattr(view, "MAX_TURNS_CHARACTERS", 100)
    say(app := visit("chat"), "Hello")
    app.session_state["link_turns"] = True
    assert "too long for a link" in text_of(app.run().info) and not app.code


def test_walking_away_and_starting_anew_can_be_taken_back(tiny):
    chat = say(app := visit("chat", rules="full"), "Hello")
    assert settled(app.button(key="walk").click().run()).ending
    assert settled(button(app, "Undo").click().run()) == chat
    assert settled(button(app, "New game").click().run()).exchanges == ()
    assert settled(button(app, "Back to the last game").click().run()) == chat


def test_a_saved_game_reopens_with_its_dials(tiny):
    app = visit("chat", seed="7", strength="2")
    app.button_group(key="preset").set_value("Thirsty").run()
    chat = say(app, "Hello")
    saved = replace(chat, controls=chat.last_talk.controls)
    upload(opened := visit("chat"), "chat.json", export_chat(saved, "tiny"))
    assert say(opened, "Well?").last_talk.controls == saved.controls


def test_the_page_says_when_a_dial_changes_nothing(tiny):
    say(app := visit("chat", strength="0", desire="food", rules="full"), "Hello")
    settled(button(app, "Replay").click().run())
    assert "Steering changed nothing in this reply. **Playing it again" in text_of(app.caption)
    for item in CAMPSITE.items:
        app.number_input(key=f"take_{item}").set_value(3)
    assert "locked its priorities" in text_of(app.run().button(key="offer").click().run().caption)


def test_a_haggle_is_played_to_a_deal(tiny):
    app = visit("chat", scenario="bargain", seed="0")
    (price,) = say(app, "pay 10").on_the_table.counts
    app.button(key="accept").click().run()
    assert f"Deal: you pay ${price:,}" in text_of(app.subheader)


def test_a_scenario_is_defined_on_the_page_and_its_link_deals_it_again(tiny):
    app = visit("chat")
    app.button_group(key="played").set_value("own").run()
    labelled(app.text_input, "Thing 1 to share").set_value("desks")
    labelled(app.text_input, "You are the").set_value("tenant")
    own = settled(button(app, "Play this").click().run()).scenario
    assert (own.items[0], own.speakers[0].lower()) == ("desks", "tenant")
    app.text_area[0].set_value("name = 3")
    assert "`name`" in text_of(button(app, "Play it").click().run().error)
    app.text_area[0].set_value('name = "flat"\n[issues]\nrooms = 3\nchores = 4')
    button(app, "Play it").click().run()
    assert "For the flat scenario it has no probes" in text_of(app.info)
    assert "room" in say(app, "Make me an offer").talks[-1].reply
    assert "chores" not in str(app.query_params)
    assert "doesn't hold its sender's scenario" in text_of(visit("chat", **app.query_params).info)
    link = made_link(button(app, "New game").click().run(), "toml")
    assert settled(visit("chat", **link)).scenario.items == ("rooms", "chores")


def test_a_transcript_that_fits_no_scenario_is_told_so_and_not_read(tiny):
    app = visit("negotiations", negotiations="own")
    app.text_area[0].set_value("Sam: I'd like a raise.\nKim: Only if you work weekends.")
    assert "fits no scenario" in text_of(button(app, "Read it").click().run().warning)
    assert "wants" not in said_by(app)


def test_any_game_of_the_shipped_tournament_opens():
    said = find(Result, name="tournament-smollm2-360m").exchanges.query(
        "game == 5 and insight == 'off'"
    )
    app = visit("tournament", played="5", insight="off")
    assert "reading on" in said_by(app)
    assert html_of(app).count("<small>Agent</small>") == len(said)
