"""What the docs claim about the built-in stories."""

import re

import pytest

from tomviz.belief.stories.sources import load_stories

STORIES = load_stories("builtin").stories
ODD, EVEN = STORIES[0::2], STORIES[1::2]
NEGATION = re.compile(
    r"n't|\b(not|no|never|nothing|nobody|none|neither|nor|cannot|without"
    r"|unaware|oblivious|miss\w*|fail\w*)\b",
    re.IGNORECASE,
)


def differing_words(story):
    """(new, old) for each position at which the answers differ."""
    answers = (story.answer_if_noticed, story.answer_if_missed)
    pairs = zip(*(answer.rstrip(".").split() for answer in answers), strict=True)
    return [(new, old) for new, old in pairs if new != old]


def asks_old_state_first(story):
    [(new, old)] = differing_words(story)
    words = story.question.rstrip("?").split()
    return words.index(old) < words.index(new)


def test_there_are_128_stories_about_different_people():
    assert [story.id for story in STORIES] == [f"builtin-{n:03}" for n in range(1, 129)]
    assert len({story.protagonist for story in STORIES}) == 128


def test_the_texts_are_those_that_saved_results_refer_to():
    assert load_stories("builtin").checksum.startswith("2b8c37b8444157dc")


def test_every_story_has_the_causal_form():
    for story in STORIES:
        parts = (story.setup, story.event, story.noticed, story.missed)
        assert [part.count(".") for part in parts] == [3, 1, 1, 1], story.id
        assert "believe" not in story.setup
        assert story.question.startswith(f"Does {story.protagonist} believe ")
        assert story.answer_if_missed.startswith(f"{story.protagonist} believes ")


def test_the_answers_differ_in_one_word_that_the_question_offers():
    for story in STORIES:
        [pair] = differing_words(story)
        assert set(pair) <= set(story.question.rstrip("?").split()), story.id


def test_only_the_odd_stories_miss_the_event_with_a_negation():
    assert tuple(story for story in STORIES if NEGATION.search(story.missed)) == ODD


def test_sixteen_stories_notice_the_event_with_a_negation():
    assert sum(bool(NEGATION.search(story.noticed)) for story in STORIES) == 16


@pytest.mark.parametrize("half", [ODD, EVEN], ids=["negated", "plain"])
def test_the_order_in_the_question_is_independent_of_negation(half):
    assert sum(map(asks_old_state_first, half)) == 32
