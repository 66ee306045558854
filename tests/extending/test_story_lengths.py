"""A stored kind from a plugin gets resuming, checksums, the commands and the Share page."""

import json

import pandas as pd
import pytest

from tests.ui.pages import load_only, text_of, visit
from tomviz.belief.stories.sources import load_stories
from tomviz.storage import cache_dir
from tomviz.store.jobs import CancelledError


@pytest.fixture
def request_(plugin):
    return plugin("story_lengths").CountWords("builtin")


def test_it_resumes_from_its_pieces_and_is_then_found_finished(request_):
    with pytest.raises(CancelledError):
        request_.run(lambda progress: progress.fraction > 0.5 and request_.job.cancel())
    assert type(request_).unfinished() == [request_]
    saved = {path: path.stat().st_mtime_ns for path in cache_dir().glob("jobs/*/checked/*/*")}
    assert len(saved) > 64

    def check_untouched(_progress):
        assert all(path.stat().st_mtime_ns == saved[path] for path in saved)

    words = [len(story.setup.split()) for story in load_stories("builtin").stories]
    assert request_.run(check_untouched).stories["words"].tolist() == words
    assert request_.run(pytest.fail).stories["words"].tolist() == words


def test_the_commands_list_show_export_and_import_it(request_, tomviz, tmp_path, monkeypatch):
    made, rows, archive = request_.run(), tmp_path / "rows.csv", tmp_path / "lengths.zip"
    assert made.id in tomviz("results")[1]
    shown = json.loads(tomviz("results", "lengths", "--csv", rows, "--zip", archive, "--json")[1])
    assert (
        shown["stories"] == pd.read_csv(rows).to_dict("records") == made.stories.to_dict("records")
    )
    monkeypatch.setenv("TOMVIZ_CACHE", str(tmp_path / "elsewhere"))
    assert "builtin-001" in tomviz("import", archive)[1]
    (cache_dir() / "results" / made.id / "stories.parquet").write_bytes(
        made.stories[1:].to_parquet()
    )
    assert "is damaged" in tomviz("results", "lengths")[2]


def test_the_share_page_offers_it(request_, worker, monkeypatch):
    load_only(worker, monkeypatch)
    app = visit("share", result=request_.run().id)
    assert "CountWords(source='builtin')" in text_of(app.main.caption)
    assert "Stories (CSV)" in [button.proto.label for button in app.main.get("download_button")]


@pytest.mark.parametrize(
    ("source", "cause"),
    [(None, "isn't a Python file"), ("1 / 0", "failed: ZeroDivisionError"), ("def", "SyntaxError")],
)
def test_a_broken_plugin_gets_one_message(tomviz, tmp_path, monkeypatch, source, cause):
    monkeypatch.setenv("TOMVIZ_PLUGINS", str(path := tmp_path / "broken.py"))
    if source:
        path.write_text(source)
    status, _, err = tomviz("results")
    assert (status, err.count("\n"), cause in err, str(path) in err) == (2, 1, True, True)
