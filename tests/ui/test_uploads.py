"""Published story files on the Your stories page."""

import re

import pytest

from tests.cli.test_own_stories import UNNAMED_COLUMNS
from tests.ui.pages import button, html_of, text_of, upload, visit

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.replace("\\", "") == label)


def test_columns_are_asked_for_once_and_a_split_can_be_corrected_and_completed(studied):
    app = visit("own", own_source="upload")
    upload(app, "passages.csv", UNNAMED_COLUMNS.encode())
    assert "What does each column hold?" in text_of(app.info)
    assert len(app.dataframe[0].value) == 3
    roles = {"Vignette text": "story", "Probe": "question", "Key": "answer", "Foil": "wrong"}
    for column, role in roles.items():
        labelled(app.selectbox, column).set_value(role)
    assert not button(app, "Read the stories").click().run().exception
    assert "What does each column hold?" not in text_of(app.info)
    assert labelled(app.text_area, "Event").value == "Bo moves them to the tin."

    labelled(app.text_area, "Event").set_value("Bo hides them in the tin.")
    labelled(app.text_input, "The other ending").set_value("Ana watches.")
    assert not button(app, "Confirm").click().run().exception
    first, second, *_ = app.session_state["own_stories"].stories
    assert (first.event, first.noticed, first.answer_if_noticed) == (
        "Bo hides them in the tin.",
        "Ana watches.",
        "tin",
    )
    assert not second.has_both_endings


def test_a_published_story_is_scored_by_its_whole_answers(studied):
    app = visit("own", own_source="upload")
    told = "1 Ana came.\n2 The fig is in the jar.\n3 Bo moved the fig to the tin."
    upload(app, "tomi.txt", f"{told}\n4 Where will Ana look?\tjar\t1".encode())
    shares = re.findall(r"<b>(\d+)%</b>", html_of(app))
    assert sum(map(int, shares)) == pytest.approx(100, abs=1)
