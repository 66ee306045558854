"""A stored study is held to what its own manifest declares."""

import json
from dataclasses import replace

import pytest

from tests.conftest import host
from tests.ui.pages import load_only, text_of, visit
from tomviz.belief.study.result import NET, OTHER_STORY, Study
from tomviz.storage import cache_dir
from tomviz.store.files import DamagedError


def stored(study, declared=None, **tables):
    manifest = replace(study.manifest, **declared or {})
    copy = replace(study, folder=cache_dir() / "results" / study.id, manifest=manifest, **tables)
    return copy.save(activations={"1": study.pairs(1).stacked}).folder


def test_a_manifest_that_lists_no_interventions_means_the_six_released_edits(tiny_study):
    released = tuple(own for own in tiny_study.manifest.interventions if own != OTHER_STORY)
    edits = tiny_study.edits[~tiny_study.edits["edit"].isin(OTHER_STORY.edits)]
    path = stored(tiny_study, edits=edits) / "manifest.json"
    fields = json.loads(path.read_bytes())
    del fields["interventions"], fields["sha256"]
    path.write_text(json.dumps(fields))
    assert Study.load(path.parent).manifest == replace(tiny_study.manifest, interventions=released)


@pytest.mark.parametrize(
    "change",
    [
        lambda edits: edits[edits["edit"] != "random"],
        lambda edits: edits.replace({"edit": {"random": "other"}}),
        lambda edits: edits.replace({"projection": {"ridge": "anchored"}}),
        lambda edits: edits.replace({"alpha": {10.0: 11.0}}),
        lambda edits: edits.iloc[1:],
    ],
)
def test_edits_that_are_not_as_declared_are_damage(tiny_study, change):
    with pytest.raises(DamagedError):
        Study.load(stored(tiny_study, edits=change(tiny_study.edits)))


def test_a_study_with_fewer_edits_and_another_projection_shows(
    tiny_study, worker, tomviz, monkeypatch
):
    load_only(worker, monkeypatch)
    host(monkeypatch, worker.spec)
    stored(
        tiny_study,
        {"interventions": (NET,), "alphas": {"lasso": tiny_study.manifest.alphas["ridge"]}},
        edits=tiny_study.edits.query("projection == 'ridge' and edit in @NET.edits").assign(
            projection="lasso"
        ),
        fits=tiny_study.fits.drop(columns="anchored").rename(columns={"ridge": "lasso"}),
    )
    assert "Lasso projection" in tomviz("results", tiny_study.id)[1]
    layers = visit("layers")
    assert len(layers.get("plotly_chart")) == 4
    assert layers.selectbox(key="choice_projection").options == ["Lasso"]
    assert "but not fit it" in text_of(visit("tune").error)
