"""A method of answering from outside the package."""

import json

import pytest

from tests.cli.commands import use_worker
from tests.ui.pages import html_of, load_only, text_of, visit
from tomviz.evaluation.method import Answerer


@pytest.fixture(autouse=True)
def model(worker, monkeypatch):
    load_only(worker, monkeypatch)
    return use_worker(worker, monkeypatch)


def test_it_answers_a_built_in_task_beside_the_baseline(plugin, tomviz, model, made_up_fantom):
    plugin("method")
    found = json.loads(tomviz("eval", "fantom", "--method", "last-word", *model, "--json")[1])
    assert (found["all"], found["manifest"]["model"]) == (0, None)
    assert "words" in {figure["versus"] for figure in found["figures"]}
    assert found["id"] in tomviz("results")[1]
    app = visit("benchmarks", table="3", entry="No model · Last word")
    assert "<th>No model · Last word<" in html_of(app)
    assert "It never reads the question" in text_of(app.caption)
    assert "It said" in html_of(app)


def test_it_answers_a_task_from_another_plugin(plugin, tomviz):
    plugin("method", "task")
    status, out, _ = tomviz("eval", "sally-anne", "--method", "last-word", "--limit", 3, "--json")
    found = json.loads(out)
    assert (status, found["n"], found["accuracy"], found["all"]) == (0, 6, 50, 0)


def test_one_that_skips_a_question_is_told_so(plugin, tomviz, monkeypatch):
    method = plugin("task", "method").LastWord
    monkeypatch.setattr(method, "answerer", lambda *_: Answerer(lambda case: []))
    assert "gave 0 answers to 2 prompts" in tomviz("eval", "sally-anne", "--method", "last-word")[2]
