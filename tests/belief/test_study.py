"""Whole studies on a tiny model, against a plain reimplementation and through every failure."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from transformers import AutoTokenizer

from tests.engine.test_worker import wait_until
from tests.reference import Reference, dense_anchored, dense_edit, dense_ridge
from tomviz.belief.rewrite import rewriters
from tomviz.belief.rewrite.corrections import remove_correction, save_correction
from tomviz.belief.rewrite.rewriters import automatic_rewrite
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Condition
from tomviz.belief.study import live
from tomviz.belief.study.material import current_rewrite, rewrites_of, stories_of
from tomviz.belief.study.projection import ALPHAS
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward
from tomviz.errors import TomvizError
from tomviz.storage import SHIPPED, DiskFullError, cache_dir
from tomviz.store.catalogue import result_folders
from tomviz.store.jobs import CancelledError, HopelessError
from tomviz.store.progress import Progress


@pytest.fixture
def request_(worker):
    return StudyRequest("builtin", worker.spec, limit=40, readout="completion")


@pytest.fixture
def sent(worker, monkeypatch):
    """The requests that reach the worker."""
    requests, submit = [], worker.submit
    monkeypatch.setattr(worker, "submit", lambda r, *rest: requests.append(r) or submit(r, *rest))
    return requests


def n_scores(sent):
    return sum(isinstance(one, Forward) and any(one.inputs[0].variants) for one in sent)


def assert_same(study, other):
    assert study.id == other.id
    for table in ("stories", "fits", "edits"):
        pd.testing.assert_frame_equal(getattr(study, table), getattr(other, table), atol=2e-3)


def test_the_study_equals_a_plain_reimplementation(tiny_study, tiny_folder):
    reference, tokenizer = Reference(tiny_folder()), AutoTokenizer.from_pretrained(tiny_folder())
    layer, plain = 2, {}

    def run(vignette, delta=0.0):
        opening = f"<turn>user\n{vignette.story}\n\n{vignette.question}</s><turn>assistant\n"
        noticed, missed = (tokenizer(opening + choice)["input_ids"] for choice in vignette.choices)
        at = next(i for i in range(len(noticed)) if noticed[i] != missed[i])
        residual, logprobs = reference.run(noticed[:at], layer, delta)
        return residual.astype(float), logprobs[[noticed[at], missed[at]]]

    for story in load_stories("builtin", limit=40).stories:
        rewrite, (x, (noticed, missed)) = automatic_rewrite(story), run(story.false_belief)
        if missed > noticed:
            plain[story.id] = (story, x, run(rewrite.false_belief)[0], run(rewrite.true_belief)[0])
    assert list(plain) == tiny_study.kept["story"].tolist()

    folds = tiny_study.kept.set_index("story")["fold"]
    for key in list(plain)[::5]:
        story, x, y, y_true = plain[key]
        xs, ys = (np.stack([plain[k][i] for k in plain if folds[k] != folds[key]]) for i in (1, 2))
        dense = {"ridge": dense_ridge(xs, ys), "anchored": dense_anchored(xs, ys)}

        fits = tiny_study.fits.set_index(["story", "layer"]).loc[key, layer]
        guesses = {name: x @ w + b for name, (w, b) in dense.items()}
        for name, guess in {**guesses, "no_change": x, "mean_shift": x + (ys - xs).mean(0)}.items():
            assert fits[name] == pytest.approx(
                np.linalg.norm(guess - y) / np.linalg.norm(y), abs=1e-3
            )

        targets = {"true_belief": y_true, "false_belief": y}
        rows = tiny_study.edits.query("story == @key and layer == @layer and alpha >= 1e-3")
        rows = rows[rows["edit"].isin([*targets, "projection_free"])]
        assert len(rows) >= 18
        for row in rows.itertuples():
            delta = y_true - y
            if row.edit in targets:
                delta = dense_edit(*dense[row.projection], x, targets[row.edit], row.alpha)
            expected = run(story.false_belief, delta)[1]
            np.testing.assert_allclose([row.logp_noticed, row.logp_missed], expected, atol=5e-3)


def test_every_kept_story_gets_every_edit_once(tiny_study):
    counts = tiny_study.edits.groupby(["story", "layer", "projection", "edit"]).size()
    assert len(counts) == len(tiny_study.kept) * 4 * 2 * 8
    is_grid = counts.index.get_level_values("edit").isin(["true_belief", "false_belief"])
    assert set(counts[is_grid]) == {7}
    assert set(counts[~is_grid]) == {1}


@pytest.mark.parametrize("kind", ALPHAS)
def test_a_live_edit_repeats_the_studys_own_rows(kind, tiny_study, worker):
    story = stories_of(tiny_study)[tiny_study.kept["story"].iloc[3]]
    client, pairs = Client(worker), tiny_study.pairs(1)
    alphas = live.slider_alphas(tiny_study, kind)
    curve = live.edit_curve(tiny_study, client, story, kind, 1, pairs, alphas)
    both = curve.rows.merge(tiny_study.edits, on=["story", "projection", "layer", "alpha", "edit"])
    assert len(both) == 2 * 7 + 6
    np.testing.assert_allclose(both["logp_noticed_x"], both["logp_noticed_y"], atol=1e-4)
    assert curve.unedited["shift"] == pytest.approx(0, abs=1e-5)


def test_other_weights_get_activations_captured_from_the_studys_own_rewrites(tiny_study, worker):
    story = stories_of(tiny_study)[tiny_study.kept["story"].iloc[0]]
    save_correction(story, replace(automatic_rewrite(story), answer_if_missed="I think otherwise."))
    older = replace(tiny_study.manifest, model=replace(tiny_study.manifest.model, revision="old"))
    reports = []
    stored = live.training_pairs(tiny_study, worker, 3, reports.append)
    assert not reports
    captured = live.training_pairs(replace(tiny_study, manifest=older), worker, 3, reports.append)
    assert reports[-1].fraction == 1
    np.testing.assert_allclose([captured.x, captured.y], [stored.x, stored.y], atol=1e-4)


def test_a_finished_study_takes_no_model_pass_until_a_rewrite_is_corrected(request_, worker, sent):
    request = replace(request_, layers=(3,))
    first = run_study(request, worker)
    sent.clear()
    assert run_study(request, worker).id == first.id
    assert sent == []

    story = load_stories("builtin").stories[0]
    save_correction(story, replace(automatic_rewrite(story), setup="You have a passport."))
    second = run_study(request, worker)
    assert second.id != first.id
    remove_correction(story)
    assert rewrites_of(second)[story.id].setup == "You have a passport."
    assert current_rewrite(story, second) == rewrites_of(first)[story.id]


def test_looking_at_a_service_study_never_asks_the_service(request_, worker, monkeypatch):
    def rewrite_by_service(story, _model):
        rewrite = automatic_rewrite(story)
        return replace(rewrite, setup=f"Listen. {rewrite.setup}", origin="service")

    monkeypatch.setattr(rewriters, "rewrite_by_service", rewrite_by_service)
    study = run_study(replace(request_, layers=(3,), service_model="any"), worker)
    monkeypatch.setattr(rewriters, "rewrite_by_service", None)
    assert current_rewrite(stories_of(study)["builtin-002"], study).setup.startswith("Listen. You")

    shutil.rmtree(cache_dir() / "rewrites")
    with pytest.raises(TomvizError, match="aren't on this machine"):
        live.training_pairs(replace(study), worker, 2, lambda _: None)


def test_a_cancelled_study_resumes_without_redoing_work(request_, worker, sent, tiny_study):
    def cancel_at_story_five(progress):
        if progress.stage.startswith("Editing story 5 "):
            assert request_.job.is_running
            assert progress.seconds_left > 0
            request_.job.cancel()

    with pytest.raises(CancelledError):
        run_study(request_, worker, cancel_at_story_five)
    assert StudyRequest.unfinished() == [request_]
    assert not request_.job.is_running
    assert 0 < request_.job.progress.fraction < 1

    assert_same(run_study(request_, worker), tiny_study)
    assert n_scores(sent) == 3 * len(tiny_study.kept)
    assert StudyRequest.unfinished() == []


def test_a_killed_command_resumes_to_the_same_result(request_, worker, sent, tiny_study, tmp_path):
    pieces = tmp_path / "cache" / "jobs" / request_.job.id / "checked"
    with subprocess.Popen([sys.executable, "-m", *request_.command.split()]) as command:
        wait_until(lambda: len(list(pieces.glob("*/[!.]*"))) >= 6, seconds=120)
        command.kill()
    saved = list(pieces.glob("*/[!.]*"))
    saved[0].write_bytes(b"cut short by a power failure")
    assert_same(run_study(request_, worker), tiny_study)
    assert n_scores(sent) == 3 * len(tiny_study.kept) - len(saved) + 1


def test_a_full_disk_is_one_message_and_loses_nothing(
    request_, worker, sent, tiny_study, full_disk
):
    disk = full_disk()
    try:
        with pytest.raises(DiskFullError, match=r"is full\. Finished work is kept"):
            run_study(
                request_, worker, lambda p: p.stage.startswith("Editing story 5 ") and disk.start()
            )
    finally:
        disk.stop()
    assert all(folder.is_relative_to(SHIPPED) for folder in result_folders().values())
    assert_same(run_study(request_, worker), tiny_study)
    assert n_scores(sent) == 3 * len(tiny_study.kept) + 1  # only the piece that couldn't be saved


def test_a_resume_that_fails_at_once_keeps_the_job(request_):
    for progress in (Progress("Reading", 0.4), Progress("Starting the model")):
        with pytest.raises(TomvizError), request_.job.running() as report:
            report(progress)
            request_.job.discard()  # from a page that hasn't seen it start
            raise TomvizError
        assert StudyRequest.unfinished() == [request_]


def test_a_cache_that_cannot_be_written_is_named(request_, worker):
    cache_dir().write_text("a file where the folder should be")
    assert not request_.job.is_running
    with pytest.raises(TomvizError, match="Can't write to"):
        run_study(request_, worker)


def test_the_same_job_cannot_run_twice_at_once(request_, worker):
    with request_.job.running(), pytest.raises(TomvizError, match="already running"):
        run_study(request_, worker)


@pytest.mark.parametrize(
    ("change", "message", "captures"),
    [
        ({"limit": 3}, "Too few stories to fit a projection: 3 can be read", False),
        ({"limit": 4}, r"Too few stories to fit a projection: \S+ answers \d of 4", True),
        ({"readout": "runes"}, "no readout 'runes'. Choose from letter, completion", False),
        ({"seed": -1}, "seed must be 0 or more", False),
        ({"layers": (1, 4)}, "has layers 0 to 3, so no layer 4", False),
        ({"stories": "bigtom"}, "tomviz data bigtom", False),
        ({"condition": Condition.BACKWARD_BELIEF}, "accuracy alone", False),
    ],
)
def test_a_study_that_cannot_run_says_why(request_, worker, sent, change, message, captures):
    with pytest.raises(TomvizError, match=message):
        run_study(replace(request_, **change), worker)
    assert any(isinstance(request, Forward) for request in sent) == captures
    assert StudyRequest.unfinished() == [], "there is nothing to resume"


def test_forward_action_runs_with_the_letter_readout(request_, worker, real_datasets):
    request = replace(
        request_,
        stories="bigtom",
        condition=Condition.FORWARD_ACTION,
        readout="letter",
        limit=20,
        layers=(2,),
    )
    study = run_study(request, worker)
    right = study.stories["false_belief_p_missed"] > study.stories["false_belief_p_noticed"]
    assert study.stories["status"].tolist() == np.where(right, "kept", "wrong").tolist()
    assert stories_of(study)["bigtom-001"].question.startswith("What will")


def test_the_loaded_model_refuses_a_layer_where_its_config_was_not_to_be_had(
    request_, worker, monkeypatch
):
    monkeypatch.setattr("tomviz.belief.study.run.layer_count", lambda _: None)
    with pytest.raises(HopelessError, match="so no layer 99"):
        run_study(replace(request_, layers=(99,)), worker)
    assert StudyRequest.unfinished() == []
