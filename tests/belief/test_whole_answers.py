"""Answers scored as whole replies, against a stock model that makes a pass for each."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from tests import tiny
from tests.engine.in_process import InProcess
from tests.reference import Reference
from tomviz.belief.result import Version
from tomviz.belief.stories.reader import parse_stories
from tomviz.belief.stories.sources import load_conditions, load_stories
from tomviz.belief.study import comparison, findings, live
from tomviz.belief.study.estimates import held_out_flips
from tomviz.belief.study.result import OTHER_STORY, Status, Study
from tomviz.belief.study.run import StudyRequest, parse_alphas, run_study
from tomviz.belief.survey import pose_story, view_stories
from tomviz.core.sites import Add, Site
from tomviz.engine.client import Client
from tomviz.errors import TomvizError

STORY = replace(
    load_stories("builtin").stories[0],
    answer_if_noticed="Adaeze believes her passport has gone to the basket in the hall.",
    other_answers=("Adaeze believes her passport is lost.",),
)


def prompt_of(client, story=STORY):
    return pose_story(client, story, None, "answers")[Version.FALSE_BELIEF][0]


def expected(reference, prompt, edits=()):
    _, sums, _ = reference.intervene(prompt.ids, edits, prompt.tails, Site(0))
    lengths = np.array([len(tail) for tail in prompt.tails])
    return softmax(sums / lengths * lengths.mean())


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_whole_answers_score_as_a_stock_model_scores_them(family, tiny_folder):
    client, reference = InProcess(tiny_folder(family)), Reference(tiny_folder(family))
    prompt, delta = prompt_of(client), np.random.default_rng(0).normal(size=(1, 32))
    (reading,), edited = client.capture([prompt]), client.score(prompt, np.array([1]), delta)
    after = expected(reference, prompt, [Add(Site(1), delta.astype(np.float32))])
    assert np.exp(reading.next_tokens.answers[0]) == pytest.approx(
        expected(reference, prompt), abs=1e-4
    )
    assert np.exp(edited.after.answers[0]) == pytest.approx(after, abs=1e-4)


def test_the_prompt_and_each_tail_spell_the_whole_answer(tiny_folder):
    prompt = prompt_of(InProcess(tiny_folder()))
    spelled = [tiny.tokenizer().decode(prompt.ids + tail) for tail in prompt.tails]
    answers = (*STORY.false_belief.choices, *STORY.other_answers)
    assert [text.rpartition("assistant\n")[2] for text in spelled] == list(answers)


def test_every_bigtom_story_is_read_in_every_condition(real_datasets, tiny_folder):
    client = InProcess(tiny_folder("llama-long"))
    stories = [story for own in load_conditions("bigtom") for story in own.stories]
    assert sum(bool(pose_story(client, story, None, "answers")) for story in stories) == 1000


def test_a_third_answer_is_read_from_its_column_and_can_win(tiny_folder):
    record = STORY.record
    third = record.pop("other_answers")[0]
    file = f"{'|'.join(record)}|Answer 3\n{'|'.join(record.values())}|{third}\n"
    assert parse_stories(file.encode()) == (STORY,)
    client = InProcess(tiny_folder())
    (views,) = view_stories(client, [pose_story(client, STORY, None, "answers")])
    assert sum(views[Version.FALSE_BELIEF].chances) == pytest.approx(1)
    assert Version.FALSE_BELIEF.is_right(0.2, 0.3, 0.1)
    assert not Version.FALSE_BELIEF.is_right(0.2, 0.3, 0.5)


def test_answers_that_the_model_would_not_give_get_a_warning_and_no_verdict():
    said = findings.on_story(STORY, dict.fromkeys(Version, (0.001, 0.002)))
    assert "only 0.3%" in said
    assert "is right" not in said


@pytest.fixture(scope="module")
def study(worker, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_CACHE", str(tmp_path_factory.mktemp("whole")))
        request = StudyRequest(
            "builtin", worker.spec, 30, "answers", layers=(1, 3), alphas=(0.1, 9)
        )
        return run_study(request, worker)


def test_a_study_by_whole_answers_reads_every_story_at_the_alphas_asked_for(study):
    assert Status.UNREADABLE not in set(study.stories["status"])
    assert set(study.edits["alpha"]) == {0.1, 9}
    assert study.manifest.command.endswith("--readout answers --layers 1,3 --alphas 0.1,9")
    assert Study.load(study.folder).effects[OTHER_STORY.name] == OTHER_STORY


def test_a_live_edit_equals_the_studys_own_with_every_control(study, worker):
    stored = study.edits.query("projection == 'anchored' and layer == 1")
    stored = stored[stored["story"] == stored["story"].iloc[0]]
    story = next(s for s in load_stories("builtin").stories if s.id == stored["story"].iloc[0])
    curve = live.edit_curve(study, Client(worker), story, "anchored", 1, study.pairs(1), [0.1, 9])
    both = stored.merge(curve.rows, on=["edit", "alpha"])
    assert set(both["edit"]) >= set(OTHER_STORY.edits)
    np.testing.assert_allclose(both["logp_noticed_x"], both["logp_noticed_y"], atol=2e-3)


def test_studies_are_paired_on_the_stories_that_both_kept(study, tiny_study):
    pairs = comparison.paired([tiny_study, study], "anchored").set_index("measure")
    shared = sorted(set(study.kept["story"]) & set(tiny_study.kept["story"]))
    lead = np.mean([held_out_flips(study)[s] - held_out_flips(tiny_study)[s] for s in shared])
    assert comparison.shared_stories([study, tiny_study]) == shared
    assert (pairs["n"]["net"], pairs["value"]["net"]) == (len(shared), pytest.approx(lead))
    assert pairs["n"]["both"] == 30


@pytest.mark.parametrize(
    "text", ["0", "-1", "nan", "inf", "0.1,x", ",".join(map(str, range(1, 40)))]
)
def test_a_bad_alpha_is_refused(text):
    with pytest.raises(TomvizError, match="numbers above 0"):
        parse_alphas(text)
