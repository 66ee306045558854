"""The tour, people's own material, links and a public room, run in this process."""

import json
from html import escape

import pytest

from tests.conftest import host, install
from tests.data.test_file_forms import RECORDS, workbook
from tests.data.test_story_files import ROWS, table
from tests.engine.test_worker import wait_until
from tests.store.test_archives import changed, manifest, own_study  # noqa: F401
from tests.ui.pages import (
    Absent,
    button,
    html_of,
    made_link,
    reloaded,
    said_by,
    text_of,
    upload,
    visit,
)
from tests.ui.views import PAGES
from tomviz.belief.stories.records import as_json
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir
from tomviz.store.addresses import MOVED
from tomviz.store.archives import export_result
from tomviz.store.catalogue import find
from tomviz.store.result import Result
from tomviz.ui import jobs, library, models, view

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")


@pytest.fixture
def public(worker, tiny_study, monkeypatch):
    install(tiny_study)
    host(monkeypatch, worker.spec, public=True)


@pytest.mark.parametrize("status", [Absent.status, TomvizError("The network is off.")])
def test_with_no_model_the_tour_replays_marked_recordings_and_ends_on_the_risk(status, monkeypatch):
    monkeypatch.setattr(Absent, "status", status)
    recorded, app = find(Result, name="tour-").manifest, visit("home")
    assert "SmolLM" not in said_by(app) + html_of(app)
    button(app, recorded.flip.labels[0].capitalize()).click().run()
    assert "look again" in said_by(app)
    steps = ("✗ Wrong", "After teaching", "Before teaching", "On the question", "has flipped")
    for shown in (*steps, "Check: left alone"):
        button(app, "Next").click().run()
        assert ("Recording" in text_of(app.caption), list(app.error)) == (True, [])
        assert shown in html_of(app)
    said = next(one for one in recorded.exchanges if one.wants == "water")
    assert all(escape(reply) in html_of(app) for reply in (said.steered, said.plain, said.random))
    assert "reading them backwards" in html_of(button(app, "Next").click().run())
    assert "consent" in text_of(button(app, "Next").click().run().warning)


def test_a_written_story_is_rewritten_mapped_and_restored_by_its_link(studied):
    app = visit("own")
    for name, text in {**RECORDS[0], "event": "Her <b>son</b> locks it."}.items():
        (app.text_area if name == "setup" else app.text_input)(key=f"story_{name}").set_value(text)
    button(app, "Try it").click().run()
    assert "<mark>You</mark> <mark>run</mark> a café" in html_of(app)
    assert ("<b>son" in html_of(app), html_of(app).count("tv-verdict")) == (False, 4)
    assert app.query_params == {"show": "rewrite", "own_source": "write"}
    app.button_group(key="choice_show").set_value("flip").run()
    assert "tv-map" in html_of(app)
    app.button_group(key="choice_show").set_value("rewrite").run()
    opened = visit("own", **made_link(app, "written"))
    assert html_of(opened) == html_of(reloaded(app, "own")) == html_of(app)
    assert "written" not in opened.query_params


def test_a_story_that_is_not_ready_keeps_its_text(studied):
    app = visit("own")
    app.text_input(key="story_protagonist").set_value("Nobody")
    assert "isn't in the story" in text_of(button(app, "Try it").click().run().error)
    assert app.text_input(key="story_protagonist").value == "Nobody"


def test_a_bad_upload_loses_nothing_and_a_good_one_gets_a_whole_study(studied):
    app = visit("own", own_source="upload")
    upload(app, "mine.json", as_json(load_stories("builtin", limit=20)))
    upload(app, "bad.xlsx", workbook(stories=[*ROWS, ["Al", *ROWS[1][1:]]]))
    assert "Row 4: the protagonist 'Al'" in text_of(app.error)
    button(app, "Run the whole study").click().run()
    wait_until(lambda: not any(thread.is_alive() for thread in jobs._threads.values()))
    (study,) = (own for own in library.every(Study) if "mine" in own.id)
    assert len(study.stories) == 20


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ({"written": "{nonsense"}, "can't be used"),
        ({"written": "x" * (view.MAX_CHOICE_CHARACTERS + 1)}, "over 5,000 characters"),
        ({"v": "2"}, "newer tomviz"),
    ],
)
def test_a_bad_link_is_named_and_the_page_opens(link, message):
    app = visit("own", **link)
    assert message in text_of([*app.error, *app.warning])
    assert button(app, "Try it")


def test_an_result_is_imported_and_chosen_and_a_newer_one_is_named(tiny, tiny_study):
    app = visit("share")
    upload(app, "new.zip", changed(tiny_study, "manifest.json", manifest(format=3)))
    assert "Upgrade tomviz" in text_of(app.error)
    upload(app, "study.zip", export_result(tiny_study))
    assert app.query_params["study"] == tiny_study.id


def test_a_damaged_or_newer_result_is_named_and_the_others_open(studied):
    for name, text in (("study-cut", "{"), ("study-new", json.dumps({"format": 3}))):
        (cache_dir() / "results" / name).mkdir()
        (cache_dir() / "results" / name / "manifest.json").write_text(text)
    app = visit("layers")
    cut, new = (text_of([warning]) for warning in app.warning)
    assert ("study-cut is damaged" in cut, "study-new has format 3" in new) == (True, True)
    assert len(app.get("plotly_chart")) == 4


@pytest.mark.parametrize("page", [*PAGES, *MOVED])
def test_a_visitor_is_offered_nothing_of_the_hosts(public, worker, page):
    app = visit(page, model="HuggingFaceTB/SmolLM2-135M-Instruct", tab="others")
    offers = ("Download", "Load", "Run", "Save the", "Switch to", "Train", "Try again", "Have it")
    assert [own.label for own in app.button if own.label.startswith(offers)] == []
    assert not any("zip file" in own.label for own in app.file_uploader)
    assert all(own.disabled for own in app.selectbox if own.label == "Model")
    assert set(models.POOL._workers) <= {worker.spec}


def test_a_public_dashboard_has_no_run_page_and_refuses_what_its_pages_hide(public, worker):
    assert "Run" not in visit("run").button_group(key="choice_part").options
    for forbidden in (
        lambda: jobs.start(StudyRequest("builtin")),
        lambda: models.start(worker.spec),
    ):
        with pytest.raises(TomvizError, match="Only the host"):
            forbidden()


def test_a_visitor_sees_neither_the_hosts_stories_nor_anothers_upload(own_study, public):  # noqa: F811
    assert own_study.id not in [study.id for study in library.every(Study)]
    before, first = set(cache_dir().rglob("*")), visit("own", own_source="upload")
    upload(first, "mine.csv", table().encode())
    assert "Zoë" in html_of(first)
    assert "Zoë" not in html_of(visit("own", **first.query_params))
    assert set(cache_dir().rglob("*")) == before
