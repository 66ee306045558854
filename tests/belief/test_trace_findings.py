"""A trace's headline never names the place where the answer is read."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tomviz.belief.endings import EVENT, LAST, PERCEPT, QUESTION, REPLY
from tomviz.belief.result import StoryManifest
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.trace import heads, report
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.report import of_story_trace
from tomviz.belief.trace.result import Trace
from tomviz.belief.trace.story import StoryTrace, trace_story
from tomviz.engine.client import Client

STORY = load_stories("builtin").stories[0]
MANIFEST = StoryManifest(None, "builtin", None, "", "answers", "tomviz trace builtin")


def trace_of(story, noticed):
    """The last word moves the answer all the way at the last layer, and "misses" half of it."""
    places = [(PERCEPT, 0, "misses"), (QUESTION, 1, "Where"), (REPLY, 2, "the")]
    moved = {("misses", 0): 4.0, ("the", 1): 7.0, ("the", 2): 8.0}
    rows = [(*one, at, moved.get((one[2], at), 0.0)) for one in places for at in range(3)]
    patches = pd.DataFrame(rows, columns=["part", "place", "word", "layer", "moved"])
    noise = pd.DataFrame({"layer": range(3), "place": 0, "moved": [0.8, 0.0, 0.0]})
    words = [word for *_, word in places]
    return StoryTrace(story, -3.0, noticed, pd.DataFrame(), words, range(3), patches, noise)


def test_the_strongest_place_is_before_the_last_word():
    trace = trace_of(STORY, 5.0)
    said = report.on_story(trace)
    assert "“misses” in the ending, at layer 0. Patching it moves the answer 50%" in said
    assert said.endswith("noise of its size moves it 10%.")
    assert REPLY not in " ".join(of_story_trace(trace)[1])


def test_so_is_the_place_that_a_story_with_one_ending_rests_on():
    said = report.on_story(trace_of(replace(STORY, noticed=""), np.nan))
    assert "rests most on “misses” at layer 0. Erasing that changes it by -4.00" in said

    patches = pd.DataFrame({"part": [EVENT, LAST], "layer": [1, 3], "moved": [2.0, 9.0]})
    stories = pd.DataFrame({"missed": [-1.0], "noticed": [np.nan]})
    many = Trace(Path(), MANIFEST, patches.assign(noise=0.0), stories, pd.DataFrame())
    assert "rests most on the event and after at layer 1" in report.on_parts(many)


def test_the_strongest_head_is_named_by_its_mean_share_of_the_next_words_gap():
    moved = {(0, 0): [9.0, -7.0], (0, 1): [0.0, 0.0], (1, 0): [2.0, 2.0], (1, 1): [4.0, 6.0]}
    rows = [(n, *head, own[n], own[n] / 5) for head, own in moved.items() for n in range(2)]
    table = pd.DataFrame(rows, columns=["story", "layer", "head", "moved", "noise"])
    lens = pd.DataFrame({"layer": [0, 1], "missed": [0.0, -4.0], "noticed": [0.0, 6.0]})
    trace = Trace(Path(), MANIFEST, pd.DataFrame(), pd.DataFrame(), lens, heads=table)
    said = heads.on_heads(trace)
    assert "layer 1's head 1. Patching it alone moves the next word 50%" in said
    assert said.endswith("size 10%. Next come layer 1's head 0 (20%) and layer 0's head 0 (10%).")
    np.testing.assert_allclose(heads.head_map(trace).data[0].z, [[0.1, 0], [0.2, 0.5]])
    assert "no attention head is named" in heads.on_heads(replace(trace, lens=lens[:1]))


@pytest.mark.parametrize(("stored_format", "has_means"), [(1, True), (2, False)])
def test_an_older_trace_says_that_its_figures_are_not_log_odds(stored_format, has_means):
    trace = Trace(Path(), MANIFEST, *[pd.DataFrame()] * 3, stored_format=stored_format)
    assert ("smaller than log-odds" in report.on_caveats(trace)) is has_means


def test_the_place_that_is_named_has_its_noise_control(worker):
    *_, trace = trace_story(Patcher(Client(worker), STORY, "answers"), range(4))
    strongest = report.strongest_places(trace).drop_duplicates("layer").sort_values("layer")
    assert trace.noise["place"].tolist() == strongest["place"].tolist()
    named = strongest.loc[strongest["moved"].idxmax()]
    assert named["exact"] and trace.noise.loc[trace.noise["exact"], "layer"].tolist() == [
        named["layer"]
    ]
