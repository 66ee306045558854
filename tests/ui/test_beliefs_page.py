"""Belief lines, and a passage that is typed into the Story page's one box."""

import pytest

from tests.ui.pages import button, html_of, reloaded, text_of, visit

pytestmark = pytest.mark.usefixtures("only_the_tiny_model", "tiny")


def picture(app):
    return "".join(own.value for own in app.markdown if "tv-lines" in own.value)


def typed(app, text):
    assert not app.text_area(key="passage_text").set_value(text).run().exception
    return app


def test_an_edit_redraws_the_lines_and_stays_out_of_the_address():
    app = visit("story", show="beliefs", story="builtin-056")
    assert "What Mateo thinks" in picture(app)
    app.text_input(key="passage_people").set_value("the grandmother").run()
    assert "What Mateo thinks" not in picture(app)

    typed(app, "Zoë has a <b>. Zoë puts a pen in the box and a cup in a bag.")
    assert app.text_input(key="passage_people").value == "Zoë"
    assert "&lt;b&gt;" in picture(app)
    assert "Zo" not in str(app.query_params)
    assert picture(reloaded(app, "story")) == picture(app)


def test_what_cannot_be_proposed_can_be_typed():
    app = typed(visit("story"), "Ann knows where it is. Ben has no idea.")
    assert "Name them yourself" in text_of(app.error)
    assert (picture(app), app.text_input(key="passage_people").value) == ("", "Ann, Ben")
    app.text_input(key="passage_thing").set_value("gold").run()
    app.text_input(key="passage_places").set_value("cave, on the ship").run()
    app.button_group(key="choice_show").set_value("beliefs").run()
    assert all(own in picture(app) for own in ("Where is the gold?", "in the cave", "on the ship"))


def test_a_changed_word_reaches_the_rewrite_and_an_edit_of_another_story_loses_nothing():
    app = visit("story", story="builtin-056")
    mine = app.text_area(key="passage_text").value.replace("seven", "nine")
    assert "<mark>You</mark> <mark>are</mark> nine" in html_of(typed(app, mine))
    app.button_group(key="choice_own_source").set_value("pick").run()
    typed(app, mine.replace("nine", "ten"))
    button(app, "Back to my earlier story").click().run()
    assert app.text_area(key="passage_text").value == mine
