"""A researcher's own stories, from the file to a result."""

import json
from dataclasses import replace

import pytest

from tomviz import api
from tomviz.belief.stories.records import as_json
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study.result import Study
from tomviz.store.catalogue import find

UNNAMED_COLUMNS = "Item;Vignette text;Probe;Key;Foil\n" + "".join(
    f"{n};Ana puts {n} figs in the jar. Bo moves them to the tin. Ana does not see it.;"
    "Where will Ana look?;jar;tin\n"
    for n in range(2, 8)
)
COLUMNS = ("--columns", "story=vignette text,question=Probe,answer=4,wrong=5")


@pytest.fixture
def passages(tmp_path):
    (path := tmp_path / "passages.csv").write_text(UNNAMED_COLUMNS)
    return path


def test_unknown_columns_are_asked_for_and_a_passage_is_split(tomviz, passages):
    status, _, err = tomviz("stories", passages)
    assert status == 2 and "Item, Vignette text, Probe, Key, Foil" in err and "--columns" in err
    first, *_ = json.loads(tomviz("stories", passages, *COLUMNS, "--json")[1])
    assert [first[part] for part in ("protagonist", "setup", "event", "percept")] == [
        "Ana",
        "Ana puts 2 figs in the jar.",
        "Bo moves them to the tin.",
        "Ana does not see it.",
    ]


def test_one_ending_is_enough_for_accuracy_and_a_trace_but_no_study(tomviz, passages, model):
    status, out, _ = tomviz("accuracy", passages, *COLUMNS, *model, "--json")
    assert status == 0 and "as_told" in out
    status, out, _ = tomviz("trace", passages, *COLUMNS, *model, "--layers", 1)
    assert status == 0 and "erased" in out
    status, _, err = tomviz("study", passages, *COLUMNS, *model)
    assert status == 2 and "one ending" in err


def test_a_doubtful_rewrite_stays_out_of_a_study_until_it_is_confirmed(tomviz, tmp_path, model):
    stories = load_stories("builtin", limit=24)
    clear = [story for story in stories.stories if not api.rewrite(story).doubts]
    doubtful = replace(clear[0], setup=f"A child named {clear[0].setup}")
    path = tmp_path / "mine.json"
    path.write_bytes(as_json(replace(stories, stories=(doubtful, *clear[1:]))))

    def status_in_a_study():
        out = tomviz("study", path, *model, "--layers", 1, "--json")[1]
        return find(Study, name=json.loads(out)["id"]).stories.set_index("story")["status"][
            doubtful.id
        ]

    assert status_in_a_study() == "unconfirmed"
    assert "There is no story 'x'" in tomviz("rewrite", path, "--confirm", "x")[2]
    assert "doubtful" not in tomviz("rewrite", path, "--confirm", doubtful.id)[1]
    assert status_in_a_study() in ("kept", "wrong")
