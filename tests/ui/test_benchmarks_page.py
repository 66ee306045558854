"""The Benchmarks page, run in this process."""

import re

import pytest

from tests.ui.negotiation import HOSTILE, only_the_tiny_model  # noqa: F401
from tests.ui.pages import html_of, said_by, text_of, visit
from tomviz.engine.client import Client
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.run import evaluate
from tomviz.ui.results import benchmarks


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_every_table_shows_with_no_model_or_dataset_and_explains_each_of_its_marks(number):
    benchmarks._items_of.cache_clear()  # an earlier test may have had the datasets
    app = visit("benchmarks", table=str(number))
    shown = html_of(app)
    assert "tomviz, n =" in shown and "Jafari et al., n =" in shown
    for mark in ", ".join(re.findall(r"notes ([\d, ]+)<", shown)).split(", "):
        assert f"**{mark}** " in text_of(app.caption)
    assert "our best is" in said_by(app)
    assert "isn't here yet" in text_of(app.info)


def test_scores_sort_as_numbers():
    app = visit("benchmarks", table="4")
    app.selectbox(key="choice_sort").set_value("ALL").run()
    found = re.findall(r'data-label="ALL">(?:<button.*?>)?([\d.]+)', html_of(app))
    scores = list(map(float, found))
    assert scores == sorted(scores, reverse=True) and scores[0] >= 10 > scores[-1]


def test_a_link_that_calls_the_probes_a_reader_opens_their_row():
    app = visit("benchmarks", table="4", entry="SmolLM2-135M-Instruct · Reader", score="Desire")
    assert "41.1 [36.1" in said_by(app)


def test_a_published_score_has_no_items():
    assert "published figure" in text_of(visit("benchmarks", entry="People · Human").info)


def test_a_link_opens_a_scores_items_with_who_was_away_and_the_contradictions(
    examined, monkeypatch
):
    monkeypatch.setattr(Client, "complete", lambda _, chats, __: [f"Yes {HOSTILE}"] * len(chats))
    found = evaluate(EvalRequest("fantom", examined.worker.spec), examined.worker)
    row = f"{found.manifest.system} · Direct prompting"
    app = visit("benchmarks", table="3", entry=row, score="Access list", only="contradictory")
    shown = html_of(app)
    assert all(words in shown for words in ("Ann · Cy is away", "It contradicts the", "&lt;img"))
    assert ("<img" in shown, "Cy · Cy is away" in shown) == (False, False)
    app.button_group(key="choice_only").set_value("right").run()
    assert "There are none" in text_of(app.info)
