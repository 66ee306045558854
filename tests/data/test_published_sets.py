"""ToMi, Hi-ToM and ToMBench as named sets, against their files read directly."""

import json
import re
from collections import Counter
from itertools import groupby

import pytest

from tomviz.belief.stories.published import PUBLISHED
from tomviz.belief.stories.sources import load_conditions, load_stories
from tomviz.belief.study.run import StudyRequest, feasible
from tomviz.data.downloads import DATASETS, MissingDatasetError, missing_datasets
from tomviz.errors import TomvizError


def records(name):
    text = DATASETS[name].paths[0].read_text("utf-8")
    return (
        json.loads(text)["data"] if name == "hi-tom" else list(map(json.loads, text.splitlines()))
    )


def unnumbered(story):
    return " ".join(re.findall(r"^\d+ (.*)", story, re.MULTILINE))


def as_published(name, row):
    if name == "tombench":
        options = {letter: row[f"OPTION-{letter}"] for letter in "ABCD"}
        return row["STORY"], row["QUESTION"], options[row["答案\nANSWER"]], *options.values()
    options = row.get("containers") or re.findall(r"[A-O]\. (\w+)", row["choices"])
    return unnumbered(row["story"]), row["question"], row["answer"], *options


@pytest.mark.parametrize(("name", "count"), [("tomi", 1000), ("hi-tom", 600), ("tombench", 600)])
def test_each_question_is_there_once_as_it_was_published(real_datasets, name, count):
    (found,), rows = load_conditions(name), records(name)
    asked = {story.false_belief.asked for story in found.stories}
    assert len(asked) == len(found.stories) == count
    for story in found.stories:
        row = rows[int(story.id.rpartition("-")[2]) - 1]
        text, question, right, *options = (" ".join(one.split()) for one in as_published(name, row))
        told = story.false_belief
        assert (told.story, told.question, story.answer_if_missed) == (text, question, right)
        assert sorted(told.whole_answers) == sorted(options)
        assert not story.has_both_endings


@pytest.mark.parametrize(
    ("name", "columns", "shares"),
    [
        ("tomi", ["question_type"], [1] * 10),
        ("hi-tom", ["orders", "order", "deception", "length"], [1] * 30),
        ("tombench", ["kind"], [1, 1, 2, 2]),
    ],
)
def test_a_limit_is_a_fair_sample_that_keeps_passages_together(
    real_datasets, name, columns, shares
):
    for limit in (60, 120, 300):
        stories = load_stories(name, limit=limit).stories
        kinds = Counter(tuple(story.own_columns.values()) for story in stories)
        fair = [limit * share / sum(shares) for share in shares]
        assert sorted(kinds.values()) == pytest.approx(fair, abs=1)
    stories = load_stories(name).stories
    assert {tuple(story.own_columns) for story in stories} == {tuple(columns)}
    passages = [text for text, _ in groupby(story.false_belief.story for story in stories)]
    assert len(passages) == len(set(passages))


def test_the_copy_of_hi_tom_that_is_kept_has_the_keys_that_follow_from_its_stories(real_datasets):
    def last_seen_together(row):
        *minds, thing = re.findall(r"(?<= )[A-Z]\w+|(?<=the )\w+", row["question"])
        room, place = set(), None
        for line in row["story"].splitlines():
            people = set(re.findall(r"[A-Z]\w+", line))
            room = people if " entered " in line else room - people if " exited " in line else room
            put = re.search(rf"(?:The {thing} is in|moved the {thing} to) the (\w+)", line)
            place = put[1] if put and room >= set(minds) else place
        return place

    kept = {int(story.id.rpartition("-")[2]) for story in load_stories("hi-tom").stories}
    agreeing = Counter(
        number in kept
        for number, row in enumerate(records("hi-tom"), 1)
        if row["question_order"] > 1 and not row["deception"]
        if last_seen_together(row) == row["answer"]
    )
    assert agreeing == {True: 174, False: 106}  # of 180


def test_a_study_refuses_them(real_datasets):
    with pytest.raises(TomvizError, match="tomviz accuracy tombench"):
        feasible(StudyRequest("tombench"))


@pytest.mark.parametrize("name", PUBLISHED)
def test_only_someone_who_asks_for_one_hears_that_it_is_missing(name):
    assert name not in missing_datasets()
    with pytest.raises(MissingDatasetError, match=f"`tomviz data {name}`"):
        load_stories(name)


def test_the_prose_pairs_load_whole():
    stories = load_stories("prose").stories
    assert len(stories) == 100
    assert all(one.has_both_endings and not one.other_answers for one in stories)
    assert all(one.own_columns["kind"] for one in stories)
