"""The pages' logic, run in this process on the shipped results and a tiny model."""

import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.conftest import host
from tests.engine.test_worker import wait_until
from tests.ui.pages import Absent, button, html_of, said_by, text_of, upload, visit
from tomviz.belief.rewrite.corrections import load_correction
from tomviz.belief.stories.records import as_json
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study.estimates import Measure
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest
from tomviz.data import downloads
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.ui import cards, jobs, library, view
from tomviz.ui.text import literal

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")


def test_the_findings_need_no_dataset_and_no_model_and_each_has_a_control():
    app = visit("results")
    pictures = [own.proto.body for own in app.main.get("html") if "Control: " in own.proto.body]
    assert (len(pictures), list(app.error)) == (5, [])
    assert "roberta-base" not in app.selectbox(key="choice_model").options
    assert all(own in said_by(app) for own in ("our shortcut test", "Before it was taught"))


def test_a_wrong_model_name_is_one_message_and_only_where_a_model_is_needed(monkeypatch):
    host(monkeypatch, ModelSpec("us/misspelt"))
    monkeypatch.setattr(Absent, "status", TomvizError("Can't get the model 'us/misspelt'."))
    assert text_of(visit("story").error) == "Can't get the model 'us/misspelt'."
    assert not visit("results").error


def test_bigtom_is_one_click_away(real_datasets, tmp_path, monkeypatch):
    dataset = downloads.DATASETS["bigtom"]
    files = partial(SimpleHTTPRequestHandler, directory=dataset.folder)
    monkeypatch.setenv("TOMVIZ_DATA", str(tmp_path / "empty"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/bigtom.csv"
        local = replace(dataset, files=(replace(dataset.files[0], url=url),))
        monkeypatch.setitem(downloads.DATASETS, "bigtom", local)
        button(app := visit("story", stories="bigtom"), "Download BigToM").click().run()
    assert len(app.selectbox(key="choice_story").options) == 200


def test_tune_waits_for_the_model_and_says_so():
    assert "on its way" in text_of(visit("tune").info)


@pytest.mark.parametrize("page", ["stories", "tune"])
def test_a_missing_dataset_is_one_message_and_one_button(page):
    app = visit(page, stories="bigtom")
    assert (len(app.info), len(app.error)) == (1, 0)
    assert [b.label for b in app.main.button] == ["Download BigToM"]


def test_every_map_draws_for_two_models_without_the_dataset():
    app = visit("layers", stories="bigtom")
    for effect, measure in zip(library.every(Study)[0].effects, [*Measure, *Measure], strict=True):
        app.session_state["choices"].update(
            effect=str(effect), measure=str(measure), compare=other_study()
        )
        app.run()
        assert not app.exception
        assert len(app.get("plotly_chart")) == 8


def other_study():
    return next(study.id for study in library.every(Study) if "1.7b" in study.id)


@pytest.mark.parametrize("page", ["findings", "stories", "layers", "tune", "run"])
def test_a_link_with_nonsense_in_it_opens_the_defaults(page):
    nonsense = {
        "stories": "/etc/passwd",
        "model": "us/other",
        "layer": "99",
        "alpha": "nan",
        "story": "?",
    }
    app = visit(page, **nonsense)
    assert not app.error
    assert app.selectbox(key="choice_model").value == "HuggingFaceTB/SmolLM2-360M-Instruct"


def test_a_story_found_by_search_stays_on_show():
    app = visit("stories")
    app.text_input[0].set_value("HONEY tomasz").run()
    assert app.selectbox(key="choice_story").value == "builtin-002"
    app.text_input[0].set_value("no such words zzz").run()
    assert "Try fewer" in text_of(app.info)
    app.text_input[0].set_value("")
    app.button_group(key="choice_show").set_value("flip").run()
    assert app.selectbox(key="choice_story").value == "builtin-002"


def test_the_story_layer_and_alpha_follow_the_user(studied):
    story = studied.kept["story"].iloc[2]
    app = visit("tune", story=story, layer="1", alpha="0.3")
    assert "the share of" in html_of(app)
    app.switch_page("pages/results.py").run().button_group(key="choice_part").set_value("layers")
    assert "Stories at layer 1, α = 0.3" in text_of(app.run().subheader)
    assert app.switch_page("pages/story.py").run().selectbox(key="choice_story").value == story


def test_a_correction_is_saved_answered_live_and_undone(studied):
    story = load_stories("builtin").stories[1]
    app = visit("stories", story=story.id)
    app.text_area[-2].set_value("")
    button(app, "Save").click().run()
    assert "setup is empty" in text_of(app.error)

    app.text_area[-2].set_value("You keep <b>wasps</b>.")
    button(app, "Save").click().run()
    assert load_correction(story).setup == "You keep <b>wasps</b>."
    (html,) = (e.proto.body for e in app.main.get("html") if "tv-versions" in e.proto.body)
    assert "wasps" in html
    assert "<b>wasps" not in html
    assert html.count("tv-verdict") == 4

    button(app, "Go back").click().run()
    assert load_correction(story) is None


def test_a_study_runs_from_the_page_and_then_opens(tiny):
    assert "has no study of these stories yet" in text_of(visit("layers").info)
    app = visit("run")
    app.number_input[0].set_value(20)
    button(app, "Run the study").click().run()
    wait_until(lambda: not any(thread.is_alive() for thread in jobs._threads.values()))
    assert "first 20" in said_by(app.run())
    assert len(visit("layers").get("plotly_chart")) == 4


@pytest.mark.parametrize(
    ("limit", "layers", "message"), [(2, "", "Too few stories"), (None, "99", "so no layer 99")]
)
def test_a_study_that_cannot_finish_is_refused_before_it_starts(
    tiny, monkeypatch, limit, layers, message
):
    monkeypatch.setattr(jobs, "start", pytest.fail)
    app = visit("run")
    app.number_input[0].set_value(limit)
    next(box for box in app.text_input if box.label == "Layers").set_value(layers)
    button(app, "Run the study").click().run()
    assert not app.exception
    assert message in text_of(app.error)


def test_too_few_uploaded_stories_are_refused_where_they_were_given(tiny):
    app = visit("own", own_source="upload")
    upload(app, "two.json", as_json(load_stories("builtin", limit=2)))
    assert "Too few stories" in text_of(button(app, "Run the whole study").click().run().error)
    assert StudyRequest.unfinished() == []


def test_a_study_that_fails_shows_one_message(tiny):
    app = visit("run")
    app.number_input[0].set_value(4)
    button(app, "Run the study").click().run()
    wait_until(lambda: jobs._failures)
    assert len(app.run().error) == 1
    assert "of 4 correctly" in text_of(app.error)
    assert not button(app, "Discard").click().run().error


@given(st.text("ab $*_[]()!<>#\\~|&;:1.-", min_size=1).map(lambda text: f"x{text}x"))
def test_literal_text_survives_markdown(text):
    (inline,) = MarkdownIt().parseInline(literal(text))
    assert {token.type for token in inline.children} == {"text"}
    assert "".join(token.content for token in inline.children) == text
    assert "$" not in literal(text).replace("\\$", "")


def test_only_the_changed_words_are_marked():
    html = cards.marked("Ana puts her <jug> down.", "You put your <jug> down.")
    assert html == "<mark>You</mark> <mark>put</mark> <mark>your</mark> &lt;jug&gt; down."


def test_options_with_the_same_title_stay_apart():
    labels = view.labels({"a/final": 1, "b/final": 1, "c": 2}, lambda number: f"Model {number}")
    assert list(labels.values()) == ["Model 1", "Model 1 (2)", "Model 2"]
