"""The page that draws belief lines."""

import pytest

from tests.ui.pages import reloaded, text_of, visit
from tomviz.engine.protocol import DEFAULT_MODEL

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")


def picture(app):
    return "".join(own.value for own in app.markdown if "tv-lines" in own.value)


def test_it_opens_on_the_taught_model():
    chosen = visit("beliefs").selectbox(key="choice_model")
    assert chosen.value == f"{DEFAULT_MODEL}+belief"


def test_an_edit_redraws_the_lines_and_stays_out_of_the_address(tiny):
    app = visit("beliefs")
    assert "What Maya thinks" in picture(app)
    app.text_input(key="passage_people").set_value("Leo").run()
    assert "What Maya thinks" not in picture(app)

    app.text_area[0].set_value("Zoë has a <b>. Zoë puts a pen in the box and a cup in a bag.").run()
    assert app.text_input(key="passage_people").value == "Zoë"
    assert "&lt;b&gt;" in picture(app)
    assert not app.query_params
    assert picture(reloaded(app, "beliefs")) == picture(app)


def test_what_cannot_be_proposed_can_be_typed(tiny):
    app = visit("beliefs")
    app.text_area[0].set_value("Ann knows where it is. Ben has no idea.").run()
    assert "Name them yourself" in text_of(app.error)
    assert (picture(app), app.text_input(key="passage_people").value) == ("", "Ann, Ben")
    app.text_input(key="passage_thing").set_value("gold").run()
    app.text_input(key="passage_places").set_value("cave, on the ship").run()
    assert all(own in picture(app) for own in ("Where is the gold?", "in the cave", "on the ship"))
