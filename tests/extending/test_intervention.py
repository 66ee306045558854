"""An intervention from outside the package, in the commands and on the pages."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.cli.commands import use_worker
from tests.conftest import host, install
from tests.ui.pages import html_of, load_only, said_by, text_of, visit
from tomviz import api
from tomviz.belief.study.interventions import INTERVENTIONS
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.errors import TomvizError
from tomviz.store.catalogue import find


@pytest.fixture
def request_(plugin, worker, monkeypatch):
    plugin("intervention")
    use_worker(worker, monkeypatch)
    load_only(worker, monkeypatch)
    host(monkeypatch, worker.spec)
    return StudyRequest("builtin", worker.spec, 20, "completion", layers=(1,))


def uninstall(patch):
    patch.delenv("TOMVIZ_PLUGINS")
    patch.delitem(INTERVENTIONS._entries, "scaled")


def test_a_study_measures_it_and_tune_repeats_it(tomviz, request_):
    command = request_.command.split()[1:]
    assert "Scaled difference" in tomviz(*command)[1]
    report = json.loads(tomviz(*command, "--json")[1])
    assert report["projections"]["anchored"]["flips"]["scaled"]["n"] == report["kept"]

    story = find(Study, name=report["id"]).kept["story"].iloc[0]
    live = json.loads(tomviz("tune", report["id"], "--story", story, "--alpha", 1, "--json")[1])
    chances = {name: edit["p_noticed"] for name, edit in live["edits"].items()}
    assert chances["scaled"] == pytest.approx(chances["projection_free"], rel=1e-4)
    assert chances["scaled"] != pytest.approx(chances["reversed"], rel=1e-3)
    stored = find(Study, name=report["id"]).edits.query("story == @story and alpha == 1")
    reversed_ = np.exp(stored.loc[stored["edit"] == "reversed", "logp_noticed"])
    assert reversed_.tolist() == pytest.approx([chances["reversed"]] * 2, rel=1e-3)


def test_its_study_shows_where_the_plugin_is_missing(request_, worker, tomviz, tmp_path):
    assert "scaled difference" in text_of(visit("run").caption)
    study = run_study(request_, worker)
    with pytest.MonkeyPatch.context() as patch:
        uninstall(patch)
        app = visit("layers", effect="scaled")
        assert app.selectbox(key="choice_effect").value == "scaled"
        assert said_by(app).count("the scaled difference") >= 2  # its cell, and the bars
        assert "the share of" in html_of(visit("tune"))
        assert "Scaled difference" in tomviz("results", study.id)[1]
        api.open_study(study.id).save(tmp_path / "report.html")
        assert "Scaled difference" in (tmp_path / "report.html").read_text(encoding="utf-8")
        assert run_study(request_, worker).id != study.id


def test_an_older_study_shows_as_it_was_and_tune_adds_the_edit(tiny_study, request_):
    install(tiny_study)
    shown = visit("layers").selectbox(key="choice_effect").options
    assert shown == [effect.label for effect in tiny_study.effects.values()]
    assert "Scaled difference" not in shown
    _, *charts = said_by(visit("tune")).split("<svg xmlns")
    assert len(charts) >= 2
    assert all("Scaled difference" in chart for chart in charts)


def test_changing_the_plugins_file_makes_a_new_study(request_, worker, tmp_path, monkeypatch):
    first = run_study(request_, worker)
    module = sys.modules[type(INTERVENTIONS["scaled"]).__module__]
    changed = Path(shutil.copy(module.__file__, tmp_path))
    monkeypatch.setattr(module, "__file__", str(changed))
    assert run_study(request_, worker).id == first.id
    changed.write_bytes(changed.read_bytes().replace(b"1 / context", b"2 / context"))
    assert run_study(request_, worker).id != first.id


def test_a_faulty_one_is_named(request_, worker, monkeypatch):
    scaled = INTERVENTIONS["scaled"]
    monkeypatch.setattr(scaled, "vectors", lambda context: [context.x])
    with pytest.raises(TomvizError, match="for each of its edits: scaled, reversed"):
        run_study(request_, worker)
    monkeypatch.setattr(scaled, "effect", replace(scaled.effect, control="random"))
    with pytest.raises(TomvizError, match="two edits called 'random'"):
        run_study(request_, worker)
