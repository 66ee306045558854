"""Accuracy item by item, against a stock model that makes a pass for each answer."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests.reference import Reference
from tomviz import api
from tomviz.belief.accuracy.comparison import scores
from tomviz.belief.accuracy.report import by_condition
from tomviz.belief.accuracy.run import AccuracyRequest, run_accuracy
from tomviz.belief.result import Version
from tomviz.belief.stories.sources import keep_stories, load_stories
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.belief.survey import pose_story
from tomviz.core.sites import Site
from tomviz.engine.client import Client
from tomviz.store.tables import result_csv

FIRST, SECOND = load_stories("builtin", limit=2).stories
LONGER = replace(FIRST, answer_if_noticed=f"{FIRST.answer_if_noticed[:-1]} down in the hall.")
ONE_ENDING = replace(SECOND, noticed="", other_answers=("Nobody knows.",))


def measured(worker, stories, readout="answers"):
    source = keep_stories(StorySet("mine", Condition.FORWARD_BELIEF, tuple(stories)))
    return run_accuracy(AccuracyRequest(str(source), worker.spec, readout=readout), worker)


def test_log_odds_are_the_right_answers_summed_lead(worker, tiny_folder):
    def sums(story, version):
        prompt = pose_story(Client(worker), story, None, "answers")[version][0]
        return Reference(tiny_folder()).intervene(prompt.ids, (), prompt.tails, Site(0))[1]

    missed, noticed = sums(LONGER, Version.FALSE_BELIEF), sums(LONGER, Version.TRUE_BELIEF)
    wrong, right, other = sums(ONE_ENDING, Version.FALSE_BELIEF)
    items = measured(worker, [LONGER, ONE_ENDING]).items
    assert items["version"].tolist() == ["false_belief", "true_belief", "as_told"]
    expected = [missed[1] - missed[0], noticed[0] - noticed[1], right - max(wrong, other)]
    np.testing.assert_allclose(items["log_odds"], expected, atol=1e-3)


def test_equally_long_answers_have_probabilities_that_give_their_log_odds(worker):
    story = replace(FIRST, answer_if_noticed="It is a b c.", answer_if_missed="It is d e f.")
    prompt = pose_story(Client(worker), story, None, "answers")[Version.FALSE_BELIEF][0]
    assert len(prompt.tails[0]) == len(prompt.tails[1]) > 1
    items = measured(worker, [story]).items
    np.testing.assert_allclose(logit(items["p_right"]), items["log_odds"], atol=1e-3)
    assert items["right"].tolist() == (items["log_odds"] > 0).tolist()


def test_a_story_with_one_ending_is_exported_by_its_right_answer(worker):
    (row,) = pd.read_csv(io.BytesIO(result_csv(measured(worker, [ONE_ENDING])))).itertuples()
    assert (row.version, row.right) == ("as_told", row.p_right > max(row.p_wrong, row.p_other))
    assert row.p_right + row.p_wrong + row.p_other == pytest.approx(1, abs=1e-4)


def test_a_story_that_one_token_cannot_decide_is_listed_and_not_counted(worker):
    result = measured(worker, [FIRST, replace(SECOND, other_answers=("Lost.",))], "completion")
    assert result.items["right"].isna().tolist() == [False, False, True, True]
    assert by_condition(result)[Condition.FORWARD_BELIEF]["both"].n == 1


def test_every_condition_is_read_and_a_controls_answer_never_changes(worker, real_datasets):
    items = run_accuracy(AccuracyRequest("bigtom", worker.spec, 4, "answers"), worker).items
    assert items["condition"].tolist() == [own for own in Condition for _ in range(8)]
    # A random model ignores the percept, so its endings agree only where their answers do.
    odds = items.pivot_table("log_odds", ["condition", "story"], "version")
    same_way = np.sign(odds).prod(axis=1).groupby("condition").mean() > 0
    assert same_way.to_dict() == {own: own.is_control for own in Condition}


def test_two_runs_are_paired_on_the_items_that_both_answered(worker):
    whole, token = (
        api.Accuracy(run_accuracy(AccuracyRequest("builtin", worker.spec, *own), worker))
        for own in ((12, "answers"), (9, "letter"))
    )
    right = [own.table.query("version == 'true_belief'")["right"][:9] for own in (whole, token)]
    lead = whole.compare(token).set_index("version").loc["true_belief"]
    assert (lead["n"], lead["value"]) == (9, pytest.approx(right[1].mean() - right[0].mean()))
    assert whole.figure().data[0].x == (whole.by().set_index("version")["value"]["both"],)
    with pytest.raises(api.TomvizError, match="different stories"):
        whole.compare(api.Accuracy(measured(worker, [LONGER])))
    with pytest.raises(api.TomvizError, match="no column 'colour'"):
        whole.by("colour")


def test_a_users_own_columns_reach_the_results_and_group_them(worker):
    stories = [
        replace(story, own_columns={"Category": "ab"[at % 2], "right": str(at)} if at else {})
        for at, story in enumerate(load_stories("builtin", limit=20).stories)
    ]
    accuracy = api.Accuracy(result := measured(worker, stories))
    table = accuracy.table.set_index(["story", "version"])
    assert table.loc[(stories[3].id, "true_belief"), ["Category", "own_right"]].tolist() == [
        "b",
        "3",
    ]
    both = table["right"].groupby("story", sort=False).all().to_numpy()
    found = accuracy.by("category").query("version == 'both'").set_index("Category")["value"]
    assert found.to_dict() == {"": both[0], "b": both[1::2].mean(), "a": both[2::2].mean()}

    request = StudyRequest(result.manifest.source, worker.spec, None, "completion", layers=(1,))
    edits = pd.read_csv(io.BytesIO(result_csv(run_study(request, worker))), keep_default_na=False)
    labels = {story.id: story.own_columns.get("Category", "") for story in stories}
    assert edits["Category"].tolist() == edits["story"].map(labels).tolist()

    relabelled = [replace(story, own_columns={"Category": "c"}) for story in stories]
    assert set(measured(worker, relabelled).items["Category"]) == {"c"}


def told(id, kind, noticed, missed):
    setup, event = f"Al puts the {id} in the tin.", "Bo moves it to the jar."
    asked = ("Where does Al look?", "In the jar.", "In the tin.")
    return Story(id, "Al", setup, event, noticed, missed, *asked, own_columns={"kind": kind})


def test_the_rules_are_scored_on_the_same_items_by_any_grouping(worker):
    stories = [
        told("key", "plain", "Al sees it.", "Al does not see it."),
        told("pen", "plain", "Al hears it.", "Al never hears it."),
        told("cup", "turned", "Al does not miss it.", "Al is asleep."),
    ]
    accuracy = api.Accuracy(result := measured(worker, stories))
    found = accuracy.rules("kind").set_index(["kind", "version"], append=True)["value"]
    assert found["first"].tolist() == [1, 0, 0, 1, 0, 0]  # missed, noticed and both, in each kind
    assert found["last"].tolist() == [0, 1, 0, 0, 1, 0]
    assert found["negation"].tolist() == [1, 1, 1, 0, 0, 0]
    assert result.groupings == ["condition", "kind"]
    marks = {own.name: own.x for own in accuracy.figure("kind").data[1:]}
    assert marks == {"Rule: first": (0, 0), "Rule: last": (0, 0), "Rule: negation": (1, 0)}
    value, lines = result.report.summary(["kind"])
    assert lines[lines.index("plain") + 2].endswith("first   0%  last 100%  negation 100%")
    assert [row["value"] for row in value["rules"]["negation"]] == found["negation"].tolist()

    items = result.items.drop(columns=list(result.rules.values()))
    earlier = api.Accuracy(replace(result, items=items, stored_format=2))
    assert len(earlier.figure("kind").data) == 1
    with pytest.raises(api.TomvizError, match="stored without the rules"):
        earlier.rules()


def test_a_published_set_shares_passes_and_leaves_no_text(worker, real_datasets, monkeypatch):
    sizes, forward = [], Client.forward
    monkeypatch.setattr(
        Client, "forward", lambda own, asked: sizes.append(len(asked.inputs)) or forward(own, asked)
    )
    result = run_accuracy(AccuracyRequest("tombench", worker.spec, 24, "answers"), worker)
    assert sum(sizes) == 24
    assert all(size % 6 == 0 for size in sizes)  # a passage has six questions
    assert sizes[0] > 6
    texts = result.items.select_dtypes(exclude=["number", "bool"])
    assert list(texts) == ["condition", "story", "version", "kind"]
    assert list(scores(result, "first"))[:2] == ["All", "content, first order"]
