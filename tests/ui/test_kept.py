# ruff: noqa: F811
"""What a tab keeps over a reload, and what stays out of its address."""

import json

import streamlit as st
from cachetools import LRUCache

from tests.cli.test_own_stories import UNNAMED_COLUMNS
from tests.data.test_file_forms import RECORDS
from tests.ui.negotiation import latent, only_the_tiny_model, say, settled, tiny  # noqa: F401
from tests.ui.pages import button, html_of, made_link, reloaded, text_of, upload, visit
from tests.ui.test_uploads import labelled
from tomviz.concepts import steering
from tomviz.errors import TomvizError
from tomviz.evaluation.judge.run import JudgeRequest, compare
from tomviz.evaluation.judge.verdicts import votes_on
from tomviz.negotiation.agent.chat_files import free_talk_link
from tomviz.ui import tab_state

PASSAGE = """story,question,answer,wrong,batch
Ana puts a fig in the jar. Bo moves it to the tin. Ana does not see it.,\
Where will Ana look?,jar,tin,B
"""


def sent(app, text):
    assert not app.chat_input[0].set_value(text).run().exception
    return app.session_state["free_talk"]


def test_a_link_of_another_deal_or_game_leaves_the_tabs_game_to_go_back_to(tiny):
    chat = say(app := visit("chat", seed="1"), "Hello")
    theirs = say(sender := visit("chat", seed="2"), "Hi there")
    for link, turns in (
        ({"seed": "2"}, ()),
        ({"seed": "1", "scenario": "bargain"}, ()),
        (made_link(sender, "turns"), theirs.turns),
    ):
        app.query_params = link
        assert settled(again := reloaded(app, "chat")).turns == turns
        assert settled(button(again, "Back to the last game").click().run()) == chat


def test_a_finished_game_from_a_link_leaves_the_tabs_game_to_go_back_to(tiny):
    chat = say(app := visit("chat", seed="1"), "Hello")
    say(sender := visit("chat", seed="2", rules="full"), "Hi there")
    assert settled(sender.button(key="walk").click().run()).ending
    app.query_params = made_link(sender, "turns")
    assert settled(again := reloaded(app, "chat")).ending
    assert settled(button(again, "Back to the last game").click().run()) == chat


def test_a_link_that_cannot_be_read_leaves_what_the_tab_had(tiny):
    chat = say(app := visit("chat"), "Hello")
    app.query_params["turns"] = "cut-short"
    again = reloaded(app, "chat")
    assert "can't be read" in text_of(again.error) and settled(again) is chat


def test_a_links_other_words_wait_for_their_page_even_over_a_reload(tiny):
    talk = [("Hello", dict.fromkeys(steering.EDITS, "Hi"))]
    app = visit("chat", free_turns=free_talk_link(talk))
    assert "free_turns" not in app.query_params
    again = reloaded(app, "chat").button_group(key="choice_talk").set_value("free").run()
    assert again.session_state["free_talk"] == talk


def test_each_edit_goes_on_from_its_own_replies(tiny, monkeypatch):
    asked, reply = [], steering.reply
    monkeypatch.setattr(steering, "reply", lambda c, b, **k: asked.extend(b) or reply(c, b, **k))
    link = free_talk_link([("Hello", {edit: f"The {edit} one" for edit in steering.EDITS})])
    sent(app := visit("chat", talk="free", free_turns=link), "Well?")
    assert {one.lines for one in asked} == {
        ("Hello", f"The {edit} one", "Well?") for edit in ("plain", "steered", "random")
    }
    assert "The random one" in html_of(app)


def test_a_free_turn_outlasts_a_rerun_and_a_failure_and_a_long_one_is_handed_back(
    tiny, monkeypatch
):
    def fail():
        raise TomvizError("The model ran out of memory.")

    mishaps, reply = [fail, st.rerun], steering.reply
    monkeypatch.setattr(
        steering, "reply", lambda *a, **k: mishaps.pop()() if mishaps else reply(*a, **k)
    )
    assert sent(app := visit("chat", talk="free"), "One") == [("One", {})]
    assert "out of memory" in text_of(app.error) and "One" in html_of(app)
    assert [(said, len(own)) for said, own in sent(app, "Two")] == [("One", 3), ("Two", 3)]
    assert len(sent(app, "x" * 401)) == 2
    assert (app.chat_input[0].proto.value, "limit is 400" in text_of(app.error)) == (
        "x" * 401,
        True,
    )


def test_an_upload_keeps_its_added_ending_and_stays_chosen_once_it_is_traced(tiny):
    upload(app := visit("own", own_source="upload"), "fig.csv", PASSAGE.encode())
    labelled(app.text_input, "The other ending").set_value("Ana watches.")
    button(app, "Confirm").click().run()
    app = reloaded(app, "own")
    assert "Ana watches." in html_of(app)
    assert app.session_state["own_stories"].stories[0].own_columns == {"batch": "B"}
    traced = reloaded(button(app, "Trace them").click().run(), "stories")
    assert "lacks" not in text_of(traced.info) and "Ana watches." in html_of(traced)


def test_a_draft_and_a_question_about_columns_outlast_a_reload(tiny):
    (app := visit("own")).text_input(key="story_event").set_value("The cat eats").run()
    assert reloaded(app, "own").text_input(key="story_event").value == "The cat eats"
    upload(app := visit("own", own_source="upload"), "passages.csv", UNNAMED_COLUMNS.encode())
    assert "What does each column hold?" in text_of(reloaded(app, "own").info)


def test_a_files_own_ids_stay_out_of_the_address(tiny):
    stories = [record | {"id": f"quince {at}"} for at, record in enumerate(RECORDS)]
    upload(app := visit("own", own_source="upload"), "mine.json", json.dumps(stories).encode())
    app.selectbox(key="choice_uploaded").set_value("2").run()
    assert app.query_params == {"show": "rewrite", "own_source": "upload", "uploaded": "2"}
    assert stories[1]["question"] in html_of(reloaded(app, "own"))


def test_own_transcripts_and_their_scenario_outlast_a_reload(tiny):
    rows = "dialogue,speaker,text\nquince,A,Hi\nquince,B,Yo\npear,A,I need a pear\npear,B,No"
    upload(app := visit("negotiations", negotiations="own"), "talks.csv", rows.encode())
    labelled(app.selectbox, "Scenario").set_value("campsite").run()
    app.selectbox(key="choice_dialogue").set_value("2").run()
    assert "pear" not in str(app.query_params)
    again = reloaded(app, "negotiations")
    assert "I need a pear" in html_of(again) and html_of(again) == html_of(app)
    assert "pear" not in html_of(visit("negotiations", **app.query_params))


def test_votes_outlast_a_reload_and_can_be_withdrawn_from_either_of_two_tabs(latent):
    comparison = compare(JudgeRequest(latent.worker.spec, 1), latent.worker)
    app = visit("judge", tab="vote")
    for _ in range(3):
        button(app, "Neither").click().run()
    again = reloaded(app, "judge")
    assert "Your votes so far: 3." in text_of(again.caption)
    button(again, "Undo").click().run()
    assert "Your votes so far: 2." in text_of(app.run().caption)
    assert len(votes_on(comparison)) == 2


def test_the_tab_that_was_used_longest_ago_makes_room_and_is_told(tiny, monkeypatch):
    tabs = LRUCache(3 * tab_state._Tab().size + 100_000, tab_state._TABS.getsizeof)
    monkeypatch.setattr(tab_state, "_TABS", tabs)
    first, second = (visit("own", own_source="upload") for _ in range(2))
    for app in (first, second):
        upload(app, "mine.json", json.dumps(RECORDS).encode() + b" " * 120_000)
    assert RECORDS[0]["question"] in html_of(first.run())  # an open tab has lost nothing
    again = reloaded(second, "own")
    assert "are gone" in text_of(again.toast) and "own_stories" not in again.session_state
