"""What ships with the product, and what the docs say of it."""

import pytest

from benchmarks.shipped_tables import tables
from tomviz.evaluation.headline import headline, opening_story
from tomviz.evaluation.tables import cell_stories, layers_beating_mean_shift
from tomviz.perspective.material import rewrites_of
from tomviz.perspective.views import suitable_readout
from tomviz.results.catalogue import find_study
from tomviz.results.study import ProjectionKind
from tomviz.storage import APP_ROOT, SHIPPED

ANCHORED = ProjectionKind.ANCHORED
LAYERS = {
    "builtin-smollm2-360m": range(32),
    "bigtom-smollm2-135m": range(30),
    "bigtom-smollm2-360m": range(32),
    "bigtom-smollm2-1.7b": range(2, 24, 3),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_shipped_study_is_whole_and_uses_the_readout_that_suits_its_model(name):
    study = find_study(name)
    assert study.manifest.layers == tuple(LAYERS[name])
    assert len(study.stories) == (200 if "bigtom" in name else 128)
    assert len(study.edits) == len(study.kept) * len(LAYERS[name]) * 2 * (2 * 9 + 4)
    assert study.manifest.readout is suitable_readout(study.manifest.letter_bias)


@pytest.mark.parametrize("name", LAYERS)
def test_a_shipped_study_was_made_from_todays_stories_and_rules(name, request):
    if "bigtom" in name:
        request.getfixturevalue("real_datasets")
    study = find_study(name)
    assert list(rewrites_of(study)) == study.stories["story"].tolist()


@pytest.mark.parametrize("name", ["builtin-smollm2-360m", "bigtom-smollm2-360m"])
def test_on_the_default_model_tune_opens_on_a_flip_with_nothing_to_capture(name):
    study = find_study(name)
    assert layers_beating_mean_shift(study, ANCHORED) == list(range(32))
    for kind in ProjectionKind:
        head = headline(study, kind)
        assert study.pairs(head.layer).x.shape == (len(study.kept), 960)
        cell = cell_stories(study, kind, head.layer, head.alpha).set_index("story")
        assert cell.loc[opening_story(study, kind), "net_flip"]


def test_shipped_results_stay_under_60_mb():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*/*")) < 60e6


def test_the_docs_give_the_shipped_figures():
    results = (APP_ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    for table in tables():
        assert table in results
    readme = " ".join((APP_ROOT / "README.md").read_text(encoding="utf-8").split())
    assert str(headline(find_study("bigtom-smollm2-360m")).net_flip) in readme
