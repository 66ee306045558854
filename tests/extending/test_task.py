"""A task from outside the package."""

import json
import re

import pytest

from tests.cli.commands import use_worker
from tests.ui.pages import html_of, load_only, text_of, visit
from tomviz.engine.client import Client
from tomviz.evaluation.task import TASKS

LAST_WORD = ("eval", "sally-anne", "--method", "last-word", "--json")


@pytest.fixture(autouse=True)
def model(worker, monkeypatch):
    load_only(worker, monkeypatch)
    return use_worker(worker, monkeypatch)


def test_its_questions_are_listed_and_anyones_answers_are_scored(plugin, tomviz, tmp_path):
    plugin("task")
    asked = json.loads(tomviz("questions", "sally-anne", "--json")[1])
    assert (len(asked), asked[0]["id"]) == (24, "basket-box/belief")
    said = zip(asked, ["In the basket.", "Box", "basket"], strict=False)
    file = tmp_path / "answers.json"
    file.write_text(json.dumps([one | {"response": text} for one, text in said]))
    found = json.loads(tomviz("score", "sally-anne", file, "--json")[1])
    assert (found["accuracy"], found["all"], found["unparsed"]) == (75, 50, {"answer": 1})


@pytest.mark.parametrize(("method", "title"), [("direct", "Direct"), ("cot", "Chain of thought")])
def test_a_model_is_prompted_with_it_and_its_page_shows_the_answers(
    plugin, tomviz, model, monkeypatch, method, title
):
    plugin("task")
    sent, complete = [], Client.complete

    def guided(client, chats, tokens):
        sent.extend(chat[0] for chat in chats)
        return [f"{reply} Answer: the jar" for reply in complete(client, chats, 1)]

    monkeypatch.setattr(Client, "complete", guided)
    found = json.loads(tomviz("eval", "sally-anne", "--method", method, *model, "--json")[1])
    assert (found["accuracy"], found["all"]) == (25, 0)
    assert (len(sent), all("Anne moves it" in text for text in sent)) == (24, True)
    assert found["id"] in tomviz("results")[1]
    app = visit("benchmarks")
    (row,) = (own for own in html_of(app).split("<tr") if 'label="Sally and Anne ALL"' in own)
    assert title in row and re.search(r'label="Sally and Anne Accuracy"><button.*?>25\.0<', row)
    assert "Where will Sally look?" in html_of(app)


def test_a_method_that_is_written_for_other_tasks_is_refused(plugin, tomviz):
    plugin("task")
    assert "is direct or cot, not probe" in tomviz("eval", "sally-anne", "--method", "probe")[2]


def test_a_new_version_of_it_is_scored_afresh(plugin, tomviz, monkeypatch):
    task = plugin("method", "task").SallyAnne
    first = json.loads(tomviz(*LAST_WORD)[1])
    monkeypatch.setattr(task, "is_right", lambda *_: True)
    monkeypatch.setattr(task, "version", 2)
    assert (first["all"], json.loads(tomviz(*LAST_WORD)[1])["all"]) == (0, 100)


def test_its_results_still_open_where_the_plugins_are_missing(plugin, tomviz, monkeypatch):
    methods = plugin("task", "method").METHODS
    found = json.loads(tomviz(*LAST_WORD)[1])
    with monkeypatch.context() as without:
        without.delitem(TASKS._entries, "sally-anne")
        without.delitem(methods._entries, "last-word")
        assert "is not one of" in tomviz("questions", "sally-anne")[2]
        assert json.loads(tomviz("results", found["id"], "--json")[1])["accuracy"] == 50
        scores = json.loads(tomviz("table", 2, "--json")[1])
        assert [score["value"] for score in scores if score["method"] == "last-word"] == [50, 0]
        assert "add the plugin for sally" in text_of(visit("benchmarks").info)
