"""A released link opens the same view, and the pages show what users stored."""

import json
from collections import Counter

import pytest

from tests.released import calls, links
from tests.released.matching import assert_matches, columns_of
from tests.released.workspace import LATER, recorded

LINKS, LATER_LINKS = recorded("links"), recorded("links", LATER)

pytestmark = pytest.mark.usefixtures("stored")


@pytest.mark.parametrize("link", LINKS | LATER_LINKS, ids=lambda link: link[:50])
def test_a_link_selects_the_same_view_and_shows_the_words_that_it_carries(stored, link):
    if link in LATER_LINKS:
        stored.restore(release=LATER)
    app, expected = links.visit(link), (LINKS | LATER_LINKS)[link]
    selected, shown = Counter(expected["selected"]), links.text_of(app)
    if link.startswith("/run"):  # its stories were chosen in the sidebar as well as in the form
        selected = Counter(set(selected))
    if link.startswith("/findings"):  # the chooser names the stories, in place of a heading
        shown += "".join(own.options[own.index] for own in app.selectbox if own.label == "Stories")
    assert selected - Counter(links.selected(app)) == {}
    assert [words for words in expected["words"] if words not in shown] == []
    if link.startswith("/chat"):
        assert app.query_params["rules"] == "full"


def test_a_link_to_own_stories_opens_their_text():
    app = links.visit(f"/stories?stories={links.own_collection()}&story=door")
    assert calls.DOOR["event"] in links.text_of(app)


def test_a_saved_chat_shows_every_turn_and_its_deal(stored):
    shown = links.text_of(links.upload(links.visit("/chat"), "deal.json"))
    turns = json.loads((stored.home / "deal.json").read_bytes())["messages"]
    assert [turn for turn in turns if turn["content"] not in shown] == []
    assert "you take 3 food and 1 water" in shown
    assert "17 points, and the agent 22" in shown


@pytest.mark.usefixtures("upgraded")
def test_a_saved_chat_opens_with_its_dials_as_they_stood():
    app = links.upload(links.visit("/chat"), "campsite-chat.json")
    expected = {"desire": "food", "belief": "water", "show-empathy": "1", "autopilot": "False"}
    expected["concepts"] = f"{recorded('made', LATER)['fitted']}:1"
    assert {name: "".join(app.query_params[name]) for name in expected} == expected


def test_every_vote_is_counted():
    counted = links.visit("/judge?tab=vote").dataframe[-1].value
    assert_matches(columns_of(counted), recorded("votes"))


def test_a_stopped_study_is_offered_to_resume(stored):
    stored.restore_job(recorded("jobs")["study"]["job"])
    app = links.visit("/run")
    assert "--limit 16" in app.main.code[-1].value
    assert "Resume" in [button.label for button in app.main.button]
