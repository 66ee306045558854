"""What a command saves reads back the same, and never replaces what it was given."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.cli.commands import assert_refused
from tests.data.test_published_stories import twins
from tests.data.test_story_files import BO, ZOE, table
from tomviz.belief.stories.sources import load_stories


@pytest.fixture
def given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (path := tmp_path / "a.csv").write_text(table(), encoding="utf-8")
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    (tmp_path / "here").symlink_to(tmp_path)
    return path


@pytest.mark.parametrize(
    "command",
    [
        "stories a.csv --limit 1 --csv a.csv",
        "stories a.csv --csv ./new/../a.csv",
        "stories ~/a.csv --csv here/a.csv",
        "stories soft.csv --csv a.csv",
        "stories a.csv --csv soft.csv",
        "stories a.csv --csv hard.csv",
        "read a.csv --csv a.csv",
        "concept a.csv --save a.csv",
        "chat --steer a.csv --save a.csv",
        "results any --csv out --html here/out",
    ],
)
def test_no_command_saves_over_a_file_that_it_was_given(tomviz, given, command, monkeypatch):
    assert_refused(tomviz, command.split(), "would overwrite", monkeypatch)
    assert given.read_text("utf-8") == table()


def test_a_file_in_a_folder_of_stories_is_spared_too(tomviz, given):
    for name, text in twins([ZOE, BO]).items():
        Path(name).parent.mkdir()
        Path(name).write_text(text, encoding="utf-8")
    status, _, err = tomviz("stories", ".", "--csv", name)
    assert status == 2 and "would overwrite" in err


def test_saved_stories_read_back_with_their_signs_and_own_columns(tomviz, given):
    sums = replace(ZOE, answer_if_noticed="-5", answer_if_missed="'-18")
    given.write_text(json.dumps([sums.record | {"=kind": "+1"}, BO.record]), encoding="utf-8")
    for _ in range(2):  # an earlier output may be replaced
        assert tomviz("stories", "a.csv", "--csv", "b.csv")[0] == 0
    again = load_stories("b.csv").stories
    assert again == (sums, BO)
    assert [story.own_columns for story in again] == [{"=kind": "+1"}, {}]
