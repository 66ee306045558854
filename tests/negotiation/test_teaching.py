"""A negotiator's lessons, and the job that teaches them."""

import json
import random
import re
from itertools import islice

import numpy as np
import pytest

from tests.conftest import DATASETS, answered, install, require, steps_of
from tomviz import api
from tomviz.data.downloads import missing_datasets
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.agent.voice import forbidden
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.teaching import curriculum, run
from tomviz.negotiation.teaching.result import ABOUT_AN_ITEM, DIALS
from tomviz.negotiation.teaching.revision import revision
from tomviz.negotiation.teaching.rows import _WORDS, read_material
from tomviz.negotiation.teaching.run import NegotiatorRequest, train_negotiator
from tomviz.store.jobs import CancelledError

CLAUSE = (
    r"(need|spare) (ITEM)|(me|you|who)( rest| (more )?(\d+|all|half) (ITEM|each))+"
    r"|pay ((less |more )?\d+|middle)|ask (most|least|order|offer|guess|other|why)"
    r"|ask (item|why) (ITEM)|hello|chat|deal|yes|maybe|no|bye|rude"
)


@pytest.fixture(scope="module")
def material():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_DATA", str(DATASETS))
        require("data", not missing_datasets(), "Not downloaded: run `tomviz data`")
        return read_material()


@pytest.fixture(scope="module")
def epoch(material):
    """Of one pass: the rows that it used, each reply's outline and scenario, and some scripts."""
    rows, outlines, fitted, to_speak = [], {}, curriculum.fitted, Scene.to_speak

    def speaking(scene, outline):
        outlines[lines := to_speak(scene, outline)] = outline, scene.scenario
        return lines

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            curriculum, "fitted", lambda row, *rest: rows.append(row) or fitted(row, *rest)
        )
        patch.setattr(Scene, "to_speak", speaking)
        lessons = list(islice(curriculum.lessons(material, run.held_out(material), 0), 400))
    return rows, outlines, [script for lesson in lessons for script in lesson]


def test_every_label_is_well_formed_and_all_of_its_terms_are_heard(material):
    cases = list(curriculum.cases(material, random.Random(1), bool))
    assert len(cases) > 5000
    for case in cases:
        label, act = case.row.label, case.act
        clause = CLAUSE.replace("ITEM", "|".join(case.scene.scenario.items))
        assert all(re.fullmatch(clause, own) for own in label.split(", ")), label
        assert set(re.findall(r"need ([^,]+)", label)) == set(act.needs), label
        if re.search(r"\b(me|you|who) |pay \d", label):
            assert act.kind in ("offer", "impossible", "accept", "refuse"), label


def test_no_lesson_has_a_held_out_row_or_a_turn_of_a_held_out_dialogue(
    material, epoch, real_datasets
):
    used, held_out = {*map(id, epoch[0])}, run.held_out(material)
    assert len(used) > 5000 and len(held_out) > 150
    assert used.isdisjoint(map(id, held_out))
    assert len(run.validation(material)) == len(held_out)
    labelled = set(re.findall(r"^casino-\d+", (_WORDS / "casino.txt").read_text("utf-8"), re.M))
    unseen = {dialogue.id for dialogue in corpus.campsite(Split.TEST, Split.VALID)}
    assert {row.source for row in epoch[0]} - {""} <= labelled - unseen
    assert labelled.isdisjoint(unseen)


def test_it_may_say_nearly_every_reply_that_it_is_taught(epoch):
    _, outlines, scripts = epoch
    replies = [one for one in scripts if one.lines in outlines]
    refused = [
        one.sequel for one in replies if re.search(forbidden(*outlines[one.lines]), one.sequel)
    ]
    assert len(replies) > 1000
    assert len(refused) < len(replies) / 100, refused  # a few repeat themselves


def test_a_dial_about_an_item_marks_the_line_of_the_item_that_the_reply_names(epoch):
    _, outlines, scripts = epoch
    assert not any(one.levels.any() for one in scripts if one.lines not in outlines)
    assert np.vstack([one.levels for one in scripts]).any(0).all(), "each vector is taught"
    for dial in ABOUT_AN_ITEM:
        for one in (one for one in scripts if one.levels[-1, DIALS.index(dial)]):
            (line,) = np.flatnonzero(one.levels[:, DIALS.index(f"{dial} at item")])
            item = one.lines[line].strip()
            assert item in outlines[one.lines][1].items and item in one.sequel


def test_a_cancelled_run_resumes_to_the_same_negotiator(camp, made_up_datasets, monkeypatch):
    monkeypatch.setattr(run, "_STEPS_A_CHECKPOINT", 1)
    request, sent = NegotiatorRequest(camp.worker.spec, 2, 2), answered(monkeypatch, "train")
    with pytest.raises(CancelledError):
        train_negotiator(request, camp.worker, lambda _: sent and request.job.cancel())
    assert (NegotiatorRequest.unfinished(), steps_of(sent)) == ([request], [0])
    resumed, whole = train_negotiator(request, camp.worker), camp.negotiator
    assert (steps_of(sent), resumed.id) == ([0, 1, 0, 1], whole.id)
    assert resumed.weights.read_bytes() == whole.weights.read_bytes()
    np.testing.assert_equal(resumed.vectors, whole.vectors)
    assert any(vector.any() for vector in resumed.vectors.values())


def test_the_command_and_python_teach_the_same_negotiator(
    camp, made_up_datasets, tomviz, model, monkeypatch
):
    install(camp.negotiator)
    monkeypatch.setattr(api._model, "Worker", lambda *_, **__: camp.worker)
    printed = json.loads(
        tomviz("train", "negotiator", "--steps", 2, "--rank", 2, *model, "--json")[1]
    )
    taught = api.Model(model[1]).train("negotiator", steps=2, rank=2)["negotiator"]
    assert printed["id"] == taught.id == camp.negotiator.id
    assert printed["manifest"]["command"].endswith("--steps 2 --rank 2")


def test_the_revision_dwells_on_hearing_and_adds_no_turn_that_is_held_out(material):
    held_out = run.held_out(material)
    lessons = list(islice(revision(material, held_out, 0), 300))
    speaking = [any(one.lines[-1] == "Agent:" for one in lesson) for lesson in lessons]
    assert not any(speaking[1::6] + speaking[3::6]) and sum(speaking) > 170
    said = "".join(line for lesson in lessons for one in lesson for line in one.lines)
    unseen = [row.said for row in held_out if len(row.said) > 30 and not row.source]
    assert len(unseen) > 50 and [turn for turn in unseen if turn in said] == []
