"""A story follows the edits to its passage, and a new passage becomes a story."""

from dataclasses import replace

import pytest

from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.topic import About, Topic
from tomviz.belief.lines.typed import NAME, edited, story_about, topic_of
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Story
from tomviz.errors import TomvizError

KEYS = Story(
    NAME,
    "Ann",
    "Ann puts her keys in the box. Ann walks to the shop.",
    "Ben moves the keys to the drawer.",
    "Ann sees this happen.",
    "Ann comes home.",
    "Where does Ann think the keys are?",
    "Ann believes the keys are in the drawer.",
    "Ann believes the keys are in the box.",
)
TOLD = KEYS.false_belief.story
TOPIC = Topic(("Ann", "Ben"), "the keys", ("in the box", "in the drawer"))


def test_a_passage_with_no_edit_is_the_same_story():
    for story in load_stories("builtin").stories:
        assert edited(story, story.false_belief.story) == replace(story, id=NAME)


@pytest.mark.parametrize(("old", "new"), [("Ann", "Mary Lou"), ("drawer", "tin"), ("keys", "pens")])
def test_a_word_that_is_replaced_throughout_is_replaced_in_every_part(old, new):
    parts = {name: own.replace(old, new) for name, own in KEYS.record.items()}
    assert edited(KEYS, TOLD.replace(old, new)) == Story(**parts)


def test_other_edits_stay_in_their_own_part():
    told = TOLD.replace("Ann walks", "She walks").replace("moves", "quietly moves")
    assert edited(KEYS, f"{told} It rains.") == replace(
        KEYS,
        setup="Ann puts her keys in the box. She walks to the shop.",
        event="Ben quietly moves the keys to the drawer.",
        missed="Ann comes home. It rains.",
    )


@pytest.mark.parametrize(
    "text",
    ["", "A fox buries an egg. A crow takes it.", TOLD.removesuffix(KEYS.missed)],
)
def test_another_text_or_one_with_no_ending_is_not_that_story(text):
    assert edited(KEYS, text) is None


def test_a_passage_and_its_topic_give_the_story_in_any_order_and_back():
    backward = replace(TOPIC, people=TOPIC.people[::-1], places=TOPIC.places[::-1])
    assert story_about(Passage.of(TOLD), TOPIC) == story_about(Passage.of(TOLD), backward) == KEYS
    assert topic_of(KEYS, Passage.of(TOLD)) == TOPIC
    with pytest.raises(TomvizError, match="can't propose the thing"):
        story_about(Passage.of(TOLD), replace(TOPIC, thing=""))


def test_a_passage_that_ends_with_its_event_still_has_two_endings():
    told = f"{KEYS.setup} {KEYS.event}"
    story = story_about(Passage.of(told), TOPIC)
    assert story.false_belief.story == told
    assert story.true_belief.story == f"{told} Ann sees this happen."


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("the jar is full", "the jar is bare", ("the jar", ("full", "bare"), About.STATE)),
        ("the jar holds tea", "the jar holds oil", ("the jar", ("tea", "oil"), About.CONTENTS)),
        ("the jar is full", "the tin is full", ("", (), About.PLACE)),
    ],
)
def test_the_topic_is_what_the_answers_differ_in(old, new, expected):
    answers = {"answer_if_missed": f"Ann thinks {old}.", "answer_if_noticed": f"Ann thinks {new}."}
    topic = topic_of(replace(KEYS, **answers), Passage.of(TOLD))
    assert (topic.thing, topic.places, topic.about) == expected
