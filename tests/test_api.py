"""The Python API, and the examples in its manual and the README."""

import re
from contextlib import ExitStack
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from tests.conftest import install, real_model
from tomviz import api
from tomviz.api import _model
from tomviz.belief.study.estimates import cell_stories, headline
from tomviz.belief.study.projection import RIDGE_PENALTY
from tomviz.belief.study.result import Study
from tomviz.concepts import trials
from tomviz.concepts.lessons import questions
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.agent import ears
from tomviz.storage import APP_ROOT
from tomviz.store.catalogue import find


@pytest.fixture
def shared_workers(monkeypatch):
    """Each real model is loaded once, however often an example opens and closes it."""
    with ExitStack() as closing:

        @cache
        def start(spec):
            real_model(spec.stock.name)
            closing.callback(Worker.close, worker := Worker(spec))
            worker.close = lambda: None
            return worker

        monkeypatch.setattr(_model, "Worker", lambda spec, *_, **__: start(spec))
        monkeypatch.setattr(ears._LENDERS, "get", lambda spec, **_: start(spec))
        yield


def examples_in(page):
    """What running them all leaves."""
    text, made = (APP_ROOT / page).read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, made)
    return made


@pytest.mark.slow
def test_the_examples_run_on_the_real_models(shared_workers, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples_in("README.md")
    assert "Ann" in capsys.readouterr().out
    for length in ("_TOKENS", "_RATED_TOKENS"):  # a concept's trials would take minutes
        monkeypatch.setattr(trials, length, 8)
    monkeypatch.setattr(trials, "questions", lambda: {k: q[:2] for k, q in questions().items()})
    made = examples_in("docs/python.md")
    assert (
        made["study"].flips().loc["net", "value"]
        == headline(find(Study, name=made["study"].id)).net_flip.value
    )
    assert {view.shape for view in made["views"].values()} == {(32, 960)}
    assert set(made["flips"]["edit"]) == {"true_belief", "false_belief"}
    assert "water" in made["replies"]["steered"].lower()
    assert made["replies"]["steered"] in made["readings"]["said"].tolist()
    assert made["chat"].outcome["deal"]["water"] < 2
    assert made["concept"].report().spread["steered"].mean() > 0.2
    assert (tmp_path / "report.html").exists()


def test_the_ridge_projection_is_scikit_learns(tiny_study):
    install(tiny_study)
    study = api.open_study(tiny_study.id)
    (x, y), (weights, bias) = study.activations(2), study.projection(2, kind="Ridge")
    expected = Ridge(RIDGE_PENALTY, fit_intercept=False).fit(x.astype(float), y)
    np.testing.assert_allclose(weights, expected.coef_.T, atol=1e-4)
    assert not bias.any()


def test_a_saved_study_opens_again_and_its_tables_are_copies(tiny_study, tmp_path):
    api.Study(tiny_study).save(tmp_path / "mine.ZIP")
    study = api.open_study(tmp_path / "mine.ZIP")
    study.stories.pop("fold")
    pd.testing.assert_frame_equal(study.stories, tiny_study.stories)


@pytest.fixture
def tiny_model(worker, monkeypatch):
    monkeypatch.setattr(_model, "Worker", lambda *_, **__: worker)
    return api.Model(worker.spec.name)


def test_a_study_takes_the_commands_settings(tiny_model):
    settings = {"limit": 20, "layers": [3, 1], "readout": "Letter", "seed": 2}
    stories = api.load_stories("builtin")
    study = tiny_model.study(stories, condition="forward-action", **settings)
    manifest = find(Study, name=study.id).manifest
    assert (manifest.readout, manifest.seed) == ("letter", 2)
    assert manifest.data.condition == "forward-action"
    assert (study.n_layers, study.layers) == (4, (1, 3))
    with pytest.raises(api.TomvizError, match="OPENAI_"):
        tiny_model.study("builtin", service_model="any")
    with pytest.raises(api.TomvizError, match="so no layer 99"):
        tiny_model.study("builtin", layers=[99])


def test_accuracy_and_one_edit_repeat_the_studys_own_figures(tiny_model, tiny_study):
    rates = tiny_model.accuracy("builtin", limit=40, readout="completion").by().set_index("version")
    assert rates.loc["false_belief", "value"] == len(tiny_study.kept) / rates.loc["both", "n"]
    story = next(s for s in api.load_stories("builtin") if s.id in set(tiny_study.kept["story"]))
    edits = tiny_model.edit(story, api.Study(tiny_study), layer=2, alpha=0.3)
    measured = cell_stories(tiny_study, "anchored", 2, 0.3).set_index("story").loc[story.id]
    assert edits["share"].iloc[:2].tolist() == pytest.approx(
        measured[["edited", "control"]].tolist(), abs=1e-4
    )


def test_the_intervals_by_layer_and_alpha_are_those_of_the_edits(tiny_study):
    study = api.Study(tiny_study)
    edits = study.edits.query("projection == 'ridge' and edit == 'random'")
    expected = edits.groupby("layer")["flipped"].mean().tolist()
    for table in (study.by_layer(kind="ridge"), study.by_layer_and_alpha(kind="ridge")):
        assert table.query("effect == 'random'")["value"].tolist() == pytest.approx(expected)
        assert table.eval("low <= value <= high").all()
    assert len(table.query("effect == 'net'")) == 4 * 7
    ridge = study.errors().query("predictor == 'ridge'")["value"]
    assert ridge.tolist() == pytest.approx(
        tiny_study.fits.groupby("layer")["ridge"].mean().tolist()
    )


def test_the_figure_is_saved_as_svg_with_a_cell_for_each_layer_and_alpha(tiny_study, tmp_path):
    api.Study(tiny_study).save(tmp_path / "map.svg", kind="ridge")
    svg = ElementTree.parse(tmp_path / "map.svg")
    assert len(svg.findall(".//{*}g[@id='cells']//{*}rect")) == 4 * 7
    assert {"Layer", "1e-06", "Net flips"} <= {text.text for text in svg.findall(".//{*}text")}


MISTAKES = {
    "no activations at layer 1. It has: 0, 4": lambda study: study.activations(1),
    "isn't one of anchored, ridge": lambda study: study.flips(kind="lasso"),
    "ends in one of .html": lambda study: study.save("study.pdf"),
    "setup is empty": lambda _: api.rewrite(api.Story("mine", "Al", *[""] * 7)),
    "isn't one of flipped, shift": lambda study: study.by_layer_and_alpha(measure="size"),
    "isn't one of float32": lambda _: api.Model(dtype="half"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(api.TomvizError, match=message):
        MISTAKES[message](api.open_study("builtin-smollm2-360m"))
