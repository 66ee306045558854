import json
import random
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study.result import Study
from tomviz.cli import ship
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir
from tomviz.store import catalogue
from tomviz.store.files import DamagedError


@pytest.fixture
def folder(tiny_study):
    return shutil.copytree(tiny_study.folder, cache_dir() / "results" / tiny_study.id)


def test_an_result_is_versioned_and_holds_no_story_text(tiny_study, folder):
    assert json.loads((folder / "manifest.json").read_text())["format"] == Study.format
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
        ("manifest.json", b'{"format": 99}', "Upgrade tomviz"),
        ("edits.parquet", b"PAR1", "is damaged"),
    ],
)
def test_an_result_that_will_not_open_is_named_and_the_others_still_do(
    folder, name, content, message
):
    n_good = len(catalogue.all_results())
    (folder / name).write_bytes(content)
    results, (problem,) = catalogue.all_results(), catalogue.problems()
    assert len(results) == n_good - 1
    assert folder.name in str(problem)
    assert message in str(problem)


def test_damaged_activations_are_named_when_they_are_needed(folder):
    (folder / "activations.safetensors").write_bytes(b"short")
    with pytest.raises(TomvizError, match="is damaged"):
        Study.load(folder).pairs(0)


def test_shipping_keeps_the_tables_and_only_the_chosen_layers(tiny_study, tmp_path, monkeypatch):
    monkeypatch.setattr(ship, "SHIPPED", tmp_path)
    ship.ship(tiny_study, [2])
    shipped = Study.load(tmp_path / tiny_study.id)
    assert shipped.edits.equals(tiny_study.edits)
    assert shipped.pairs(1) is None
    np.testing.assert_allclose(shipped.pairs(2).y, tiny_study.pairs(2).y, rtol=1e-3, atol=1e-6)


def test_any_changed_byte_is_damage_unless_the_study_is_the_same(tiny_study, folder):
    """Only the manifest's white space can change unnoticed."""
    draws, harmless = random.Random(0), 0
    for path in sorted(folder.iterdir()) * 15:
        content = path.read_bytes()
        changed = bytearray(content)
        changed[draws.randrange(len(content))] ^= 1 << draws.randrange(8)
        path.write_bytes(changed)
        try:
            assert (path.name, Study.load(folder).manifest) == (
                "manifest.json",
                tiny_study.manifest,
            )
            harmless += 1
        except DamagedError:
            pass
        path.write_bytes(content)
    assert harmless <= 1


def test_any_changed_bit_in_a_key_of_the_checksums_is_damage(folder):
    path = folder / "manifest.json"
    content = path.read_bytes()
    for key in (b'"sha256"', b'"manifest.json"'):
        start = content.index(key)
        for at, bit in product(range(start, start + len(key)), range(8)):
            path.write_bytes(content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :])
            with pytest.raises(DamagedError):
                Study.load(folder)


@pytest.mark.parametrize("setting", ['"seed": 0', '"limit": 40'])
def test_a_changed_setting_in_the_manifest_is_damage(folder, setting):
    path = folder / "manifest.json"
    path.write_text(path.read_text().replace(setting, f"{setting[:-1]}1"))
    with pytest.raises(DamagedError):
        Study.load(folder)


def test_every_table_of_every_shipped_kind_exports(tomviz, tmp_path):
    path = tmp_path / "rows.csv"
    for artifact in {one.kind: one for one in catalogue.all_results()}.values():
        for name, table in artifact.frames.items():
            assert tomviz("results", artifact.id, "--csv", path, "--table", name)[0] == 0
            assert len(pd.read_csv(path)) == len(table)
    assert tomviz("results", "bigtom-smollm2-360m", "--csv", path)[0] == 0
    assert "flipped" in pd.read_csv(path)
    assert tomviz("results", "scores-hints", "--csv", path)[0] == 0
    assert "metric" in pd.read_csv(path)
    assert "It has: figures" in tomviz("results", "scores-hints", "--csv", path, "--table", "x")[2]
    assert "has no table" in tomviz("results", "tour-", "--csv", path)[2]
