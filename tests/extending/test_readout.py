"""A readout from outside the package, in the commands and on the pages."""

import json
import subprocess
import sys

import pytest

from tests.cli.commands import use_worker
from tests.conftest import host
from tests.engine.test_worker import wait_until
from tests.ui.pages import button, html_of, load_only, said_by, text_of, visit
from tomviz.belief.readouts import READOUTS
from tomviz.belief.study.result import Study
from tomviz.ui import library


def test_the_commands_take_it_by_name(plugin, tomviz, worker, monkeypatch):
    plugin("readout")
    usage = subprocess.check_output([sys.executable, "-m", "tomviz", "study", "--help"], text=True)
    assert "letter|completion|answers|yes-no" in usage
    model = use_worker(worker, monkeypatch)
    options = ["builtin", *model, "--limit", 20, "--readout", "Yes-No", "--json"]
    study = json.loads(tomviz("study", *options, "--layers", 2)[1])
    accuracy = json.loads(tomviz("accuracy", *options)[1])
    assert study["manifest"]["readout"] == accuracy["manifest"]["readout"] == "yes-no"
    assert study["accuracy"]["both"] == accuracy["conditions"]["forward-belief"]["both"]
    assert study["accuracy"]["both"]["n"] == 20
    assert "with the yes-no readout" in tomviz("results", study["id"])[1]


def test_run_offers_it_and_its_study_shows_where_it_is_missing(plugin, worker, monkeypatch):
    plugin("readout")
    load_only(worker, monkeypatch)
    host(monkeypatch, worker.spec)
    app = visit("run")
    app.number_input[0].set_value(20)
    next(box for box in app.selectbox if box.label == "Readout").set_value("yes-no")
    button(app, "Run the study").click().run()
    wait_until(
        lambda: any(s.manifest.readout == "yes-no" for s in library.every(Study)), seconds=120
    )
    caption = text_of(visit("tune").caption)
    assert "“Y" in caption and "“N" in caption  # the tokens that the answer is read from

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TOMVIZ_PLUGINS")
        patch.delitem(READOUTS._entries, "yes-no")
        assert len(visit("layers").get("plotly_chart")) == 4
        assert "with the yes-no readout" in said_by(visit("results", part="accuracy"))
        assert html_of(visit("stories")).count("The model is") == 4
        assert "needs the yes-no readout" in text_of(visit("tune").error)
