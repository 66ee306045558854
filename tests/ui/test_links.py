"""Links that don't quite fit this install, and choices that must outlast a change of view."""

import json
import os
import shutil
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from tests.ui.pages import button, html_of, text_of, upload, visit
from tomviz.belief.rewrite.corrections import save_correction
from tomviz.belief.rewrite.rewriters import automatic_rewrite
from tomviz.belief.stories.records import COLUMNS, as_json
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study import live
from tomviz.belief.study.material import stories_of
from tomviz.belief.study.result import studies_of
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.engine.client import Client
from tomviz.store.archives import export_result

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")


def test_a_link_is_told_what_is_missing_and_gets_the_nearest_alpha():
    app = visit("layers", stories="0a1b2c3d", alpha="0.77")
    assert "lacks the link's stories, so this page shows Built-in" in text_of(app.info)
    assert "α = 1" in text_of(app.subheader) and "nearest" in text_of(app.caption)
    assert "isn't among these" in text_of(visit("stories", story="nobody").caption)


def test_a_senders_link_opens_their_study_once_it_is_imported(tiny, worker, tmp_path):
    (path := tmp_path / "theirs.json").write_bytes(as_json(load_stories("builtin", limit=24)))
    study = run_study(StudyRequest(str(path), worker.spec, layers=(1,)), worker)
    link = dict(visit("layers", study=study.id).query_params)
    archive = export_result(study)
    shutil.rmtree(study.folder)
    assert "lacks the link's" in text_of(visit("layers", **link).info)
    upload(visit("share"), "theirs.zip", archive)
    app = visit("layers", **link)
    assert not app.info and "theirs.json" in text_of(app.caption)


def test_of_two_runs_of_a_study_the_newer_is_shown(tiny_study, tmp_path):
    runs = []
    for name, saved_at in (("b", 1e9), ("a", 2e9), ("c", 1.5e9)):
        shutil.copytree(tiny_study.folder, tmp_path / name)
        os.utime(tmp_path / name, (saved_at, saved_at))
        runs.append(type(tiny_study).load(tmp_path / name))
    assert [one.id for one in studies_of(runs, tiny_study.manifest.model.name)] == ["a", "c", "b"]


def test_the_flip_says_when_a_correction_is_in_use():
    story = load_stories("builtin").stories[0]
    save_correction(story, replace(automatic_rewrite(story), event="It is moved."))
    assert "Your correction" in text_of(visit("tune", story=story.id).info)


def test_a_half_written_story_outlasts_a_look_at_the_upload_tab(studied):
    app = visit("own")
    app.text_input(key="story_event").set_value("The cat eats").run()
    app.button_group(key="choice_own_source").set_value("upload").run()
    app.button_group(key="choice_own_source").set_value("write").run()
    assert app.text_input(key="story_event").value == "The cat eats"
    app.text_input(key="story_question").set_value("")
    assert "“The question” is empty" in text_of(button(app, "Try it").click().run().error)


def test_share_says_when_the_chosen_model_has_no_study():
    app = visit("share", model="HuggingFaceTB/SmolLM2-135M-Instruct")
    assert "has no study of these stories yet" in text_of(app.info)


def test_a_draft_gives_way_to_the_story_of_another_link(studied):
    story, app = load_stories("builtin").stories[5], visit("own")
    app.text_input(key="story_event").set_value("The cat eats").run()
    app.query_params["written"] = json.dumps({part: getattr(story, part) for part in COLUMNS})
    assert app.run().text_input(key="story_event").value == story.event


def test_an_alpha_between_two_stops_is_run_exactly_and_stays_on_the_slider(studied, worker):
    story = stories_of(studied)[studied.kept["story"].iloc[2]]
    app = visit("tune", story=story.id, layer="1", alpha="0.25")
    curve = live.edit_curve(studied, Client(worker), story, "anchored", 1, studied.pairs(1), [0.25])
    assert f"Layer 1, α 0.25: {curve.at(0.25)['true_belief']['share']:.0%}" in html_of(app)
    assert (
        "0.25"
        in app.select_slider(key="choice_alpha").set_value("1").run().select_slider[0].options
    )
    app.number_input(key="typed_alpha").set_value(2.5).run()
    assert app.select_slider(key="choice_alpha").value == "2.5"
    assert visit("tune", alpha="1e300").select_slider(key="choice_alpha").value == "10"


@pytest.mark.parametrize(("gigabytes", "dtype"), [(8, "int8"), (16, "bfloat16"), (32, "float32")])
def test_a_large_model_is_offered_in_a_precision_that_fits(gigabytes, dtype, monkeypatch):
    memory = SimpleNamespace(total=gigabytes * 1e9, available=gigabytes * 1e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    app = visit("chat", model="HuggingFaceTB/SmolLM3-3B", talk="free")
    assert f"In {dtype} it needs about" in text_of(app.info)
