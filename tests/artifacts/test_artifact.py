import json
import shutil

import numpy as np
import pytest

from tomviz.artifacts import catalogue
from tomviz.artifacts.kinds.study import Study
from tomviz.data.sources import load_stories
from tomviz.errors import TomvizError
from tomviz.reports import shipping
from tomviz.storage import cache_dir


@pytest.fixture
def folder(tiny_study):
    return shutil.copytree(tiny_study.folder, cache_dir() / "results" / tiny_study.id)


def test_a_bundle_is_versioned_and_holds_no_story_text(tiny_study, folder):
    assert json.loads((folder / "manifest.json").read_text())["format"] == 1
    study = Study.load(folder)
    assert study.manifest == tiny_study.manifest
    text = "".join(table.to_csv() for table in (study.stories, study.fits, study.edits))
    text += (folder / "manifest.json").read_text()
    assert not any(story.protagonist in text for story in load_stories("builtin", limit=40).stories)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("manifest.json", b"{", "is damaged"),
        ("manifest.json", b"[]", "is damaged"),
        ("manifest.json", b'{"format": 1}', "is damaged"),
        ("manifest.json", b'{"format": 2}', "Upgrade tomviz"),
        ("edits.parquet", b"PAR1", "is damaged"),
    ],
)
def test_a_bundle_that_will_not_open_is_named_and_the_others_still_do(
    folder, name, content, message
):
    n_good = len(catalogue.all_artifacts()[0])
    (folder / name).write_bytes(content)
    results, (problem,) = catalogue.all_artifacts()
    assert len(results) == n_good - 1
    assert folder.name in str(problem)
    assert message in str(problem)


def test_damaged_activations_are_named_when_they_are_needed(folder):
    (folder / "activations.safetensors").write_bytes(b"short")
    with pytest.raises(TomvizError, match="is damaged"):
        Study.load(folder).pairs(0)


def test_shipping_keeps_the_tables_and_only_the_chosen_layers(tiny_study, tmp_path, monkeypatch):
    monkeypatch.setattr(shipping, "SHIPPED", tmp_path)
    shipping.ship(tiny_study, [2])
    shipped = Study.load(tmp_path / tiny_study.id)
    assert shipped.edits.equals(tiny_study.edits)
    assert shipped.pairs(1) is None
    np.testing.assert_allclose(shipped.pairs(2).y, tiny_study.pairs(2).y, rtol=1e-3, atol=1e-6)
