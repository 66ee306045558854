"""Traces, comparisons, the switch, and what Results and the tour open on."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from tests.conftest import host, install
from tests.ui.pages import button, html_of, said_by, text_of, visit
from tomviz.belief.accuracy.run import AccuracyRequest, run_accuracy
from tomviz.belief.rewrite.corrections import save_correction
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.switch.steerer import PUSHES
from tomviz.engine.protocol import DEFAULT_MODEL

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")

TAUGHT = f"{DEFAULT_MODEL}+belief"


def test_results_open_on_the_taught_models_result_and_what_that_means():
    said = said_by(app := visit("results"))
    assert "The taught SmolLM2-360M-Instruct gets both endings right" in said
    assert "Before it was taught, it got 11%." in said  # by whole answers too
    assert "So don't trust it on a story told in your own way." in said
    assert "when it aims at another story's view. So " in said
    button(app, "Switch one yourself").click().run()
    assert app.button_group(key="choice_twin").value == "taught"
    assert "One direction at layer" in said_by(app)


def test_a_link_with_a_guess_opens_the_tour_where_it_was_made():
    assert visit("home", guess="windowsill").subheader[0].value.startswith("1 of 9")


def test_the_taught_twin_is_shown_with_no_change_of_model_or_story():
    app = visit("story", story="builtin-002")
    for part in ("where", "switch", "beliefs", "flip"):
        app.button_group(key="choice_show").set_value(part).run()
        assert app.selectbox(key="choice_model").value == DEFAULT_MODEL
        assert app.selectbox(key="choice_story").value == "builtin-002"
    traces = visit("results", part="traces")
    assert "what sets the endings apart stays in their own words" in said_by(traces)


def test_a_negotiation_page_uses_the_stock_model():
    app = visit("chat", model=TAUGHT)
    assert app.selectbox(key="choice_model").value == DEFAULT_MODEL
    assert not app.error


def test_one_story_is_traced_live_beside_its_control(tiny):
    app = visit("trace", story="builtin-001")
    drawn = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    patches, noise = (own for own in drawn if own["type"] == "heatmap")
    assert (len(patches["z"]), len(noise["z"])) == (4, 4)
    assert patches["text"][2][1] == "does, layer 2"
    assert 0 < len(drawn[1]["x"]) < 4 * len(patches["z"][0])
    assert button(visit("results", part="traces"), "Trace Built-in stories")


def test_the_switch_runs_both_ways_beside_its_controls(tiny, tiny_switch, monkeypatch):
    # A random model is so sure of its answer that the usual pushes move it by under a point.
    monkeypatch.setattr("tomviz.belief.switch.steerer.PUSHES", tuple(6 * own for own in PUSHES))
    assert button(visit("tune", edit="switch"), "Learn the switch")
    install(tiny_switch)
    app = visit("tune", edit="switch", stories="timelines")
    shown = html_of(app).split('<div class="tv-stop')[1:]
    assert len(shown) == len(PUSHES)
    assert len({re.sub(r"tv-push-\d", "", stop) for stop in shown[:-1]}) > 1
    assert all(name in shown[0] for name in ("a random push", "another person", "the real facts"))
    whose = app.main.radio[-1]
    assert shown[0] not in html_of(whose.set_value(whose.options[1]).run())


def test_compare_shows_a_published_sets_scores_and_only_a_download_lists_it(
    tiny, worker, real_datasets, tmp_path, monkeypatch
):
    result = run_accuracy(AccuracyRequest("tombench", worker.spec, 12, "answers"), worker)
    app = visit("stories", stories="tombench", model=worker.spec.name)
    assert app.selectbox(key="choice_stories").value == "tombench"
    monkeypatch.setenv("TOMVIZ_DATA", str(tmp_path / "empty"))
    app = visit("compare", test="tombench")
    rows = BeautifulSoup(html_of(app), "html.parser").table("tr")
    header, *cells = ([cell.text for cell in row(["th", "td"])] for row in rows)
    table = pd.DataFrame(cells, columns=header).set_index("Kind")
    right = result.items.query("kind == 'content, first order'")["right"].mean()
    (column,) = (name for name in table if name.endswith("(n = 12)"))
    assert table.loc["content, first order", column].startswith(f"{right:.0%} (")
    assert list(table)[-3:] == ["Rule: first", "Rule: last", "Rule: negation"]
    assert "ToMBench" not in " ".join(app.selectbox(key="choice_stories").options)
    assert not [own for own in app.button if "Download" in own.label]


def test_compare_pairs_the_studies_and_narrows_them_to_shared_stories():
    def stories_edited(app):
        return set(re.findall(r"<td>(\d+)</td>\s*<td>\d+</td>", html_of(app)))

    app = visit("compare")
    assert "The paired difference is" in said_by(app)
    assert len(stories_edited(app)) > 1
    assert len(stories_edited(visit("compare", among="shared"))) == 1
    assert "Choose some studies" in text_of(visit("compare", studies="none").info)


def test_layers_splits_the_flips_by_whether_the_target_is_right():
    assert "n = 15" in html_of(visit("layers", stories="bigtom", among="right"))


def test_a_correction_that_one_token_cannot_read_is_scored_whole_and_named(studied):
    story = load_stories("builtin").stories[0]
    rewrite = rewrite_story(story)
    thinks = rewrite.answer_if_noticed.replace("believe", "think")
    save_correction(story, replace(rewrite, answer_if_noticed=thinks))
    app = visit("stories", story=story.id)
    assert "as you corrected them" in text_of(app.info)
    assert html_of(app).count("tv-verdict") == 4


@pytest.mark.parametrize("page", ["trace", "tune", "findings"])
def test_visitors_are_offered_no_job_and_no_other_model(page, worker, monkeypatch):
    host(monkeypatch, worker.spec, public=True)
    app = visit(page, edit="switch", model=TAUGHT)
    assert not app.error
    assert not [own for own in app.button if own.label.startswith(("Learn", "Trace", "Load"))]
