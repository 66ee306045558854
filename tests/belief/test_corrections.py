import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.belief.rewrite.corrections import load_correction, remove_correction, save_correction
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.sources import load_stories
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir

[STORY] = load_stories("builtin", limit=1).stories
CORRECTION = Rewrite(
    "You put your passport in the drawer.",
    "Your sister moves it to the basket.",
    "You watch her.",
    "Do you believe your passport is in the basket or the drawer?",
    "I believe my passport is in the basket.",
    "I believe my passport is in the drawer.",
    origin="corrected",
)


def test_a_correction_replaces_the_shipped_rewrite_until_it_is_removed():
    save_correction(STORY, replace(CORRECTION, origin="rules", doubts=("Unsure.",)))
    assert rewrite_story(STORY) == CORRECTION
    remove_correction(STORY)
    remove_correction(STORY)
    assert load_correction(STORY) is None
    assert rewrite_story(STORY).origin == "rules"


def test_a_correction_keeps_what_was_witnessed_and_one_of_format_1_has_only_its_setup():
    witnessed = replace(CORRECTION, witnessed="You put it away. You come back.")
    save_correction(STORY, witnessed)
    assert load_correction(STORY).false_belief.story == "You put it away. You come back."
    [path] = (cache_dir() / "corrections").iterdir()
    parts = dict(list(vars(CORRECTION).items())[:6])
    path.write_text(json.dumps({"format": 1, "rewrite": parts}))
    assert load_correction(STORY) == CORRECTION
    assert CORRECTION.false_belief.story == CORRECTION.setup


def test_a_correction_goes_before_the_service():
    save_correction(STORY, CORRECTION)
    assert rewrite_story(STORY, service_model="m") == CORRECTION


def test_a_correction_follows_the_text_and_not_the_id():
    save_correction(STORY, CORRECTION)
    assert load_correction(replace(STORY, id="other")) == CORRECTION
    assert load_correction(replace(STORY, event="Her sister hides it.")) is None


@given(st.lists(st.text("aé雪\"'\\{}$", min_size=1), min_size=1))
def test_the_latest_correction_is_read_back_with_single_spaces(words):
    save_correction(STORY, replace(CORRECTION, event=" \n".join(words)))
    assert load_correction(STORY) == replace(CORRECTION, event=" ".join(words))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"question": " \n"}, "question is empty"),
        ({"answer_if_noticed": "i believe my passport is in the drawer"}, "answers are identical"),
        ({"setup": "a" * 6500}, "the limit is 6,500"),
    ],
)
def test_an_invalid_correction_is_refused_and_the_old_one_stays(change, message):
    save_correction(STORY, CORRECTION)
    with pytest.raises(TomvizError, match=message):
        save_correction(STORY, replace(CORRECTION, **change))
    assert load_correction(STORY) == CORRECTION


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": 1, "rew', "is damaged"),
        (b"\xff\x00\xff", "is damaged"),
        (b"[]", "is damaged"),
        (b'{"format": 1, "rewrite": {"setup": 3}}', "is damaged"),
        (b'{"format": 3}', "newer tomviz"),
    ],
)
def test_an_unreadable_correction_is_reported_and_never_overwritten(content, message):
    save_correction(STORY, CORRECTION)
    [path] = (cache_dir() / "corrections").iterdir()
    path.write_bytes(content)
    with pytest.raises(TomvizError, match=f"{message}.*{path.name}"):
        load_correction(STORY)
    with pytest.raises(TomvizError, match=message):
        save_correction(STORY, CORRECTION)
    assert path.read_bytes() == content
    remove_correction(STORY)
    assert load_correction(STORY) is None
