"""The rules' work grows in step with a story's length, whatever the story repeats."""

import cProfile
import pstats
from dataclasses import replace
from itertools import product

import pytest

from tests.data.test_story_files import ZOE
from tomviz.belief.rewrite.rules import rewrite_by_rules

NAMES = ["".join(letters).title() for letters in product("bdkz", "aeiou", "bkz", "aeiou")]


def calls_to_rewrite(shape, times):
    story = replace(ZOE, setup=" ".join([ZOE.setup, *map(shape.format, NAMES[:times])]))
    with cProfile.Profile() as profile:
        rewrite_by_rules.__wrapped__(story)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    ("shape", "times"),
    [
        ("she and", 50),
        ("Zoë runs,", 33),
        ("Zoë gives her flowers.", 30),
        ("They see dogs.", 30),
        ("{} waves to him.", 16),
    ],
)
def test_each_further_stretch_takes_no_more_work_than_the_last(shape, times):
    calls_to_rewrite(shape, 1)  # loads the dictionary
    first, second, third = (calls_to_rewrite(shape, times * n) for n in (1, 2, 3))
    assert third - second < 1.1 * (second - first)


def test_a_sentence_too_long_to_search_is_still_rewritten_and_is_doubted():
    told = rewrite_by_rules(replace(ZOE, event="Then " + "Zoë waits and " * 60 + "Zoë goes."))
    assert told.event == "Then " + "you wait and " * 60 + "you go."
    assert any("over 100 words" in doubt for doubt in told.doubts)
