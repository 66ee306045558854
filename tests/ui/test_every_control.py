"""No control on any page gives a traceback, on any shipped result.

This runs the pages in this process, where a press costs a tenth of what it does in a browser.
"""

from functools import cache

import pytest
import streamlit as st

from tests.conftest import install
from tests.ui.pressing import InProcess, press_everything
from tomviz.engine.protocol import DEFAULT_MODEL
from tomviz.errors import TomvizError
from tomviz.evaluation.tables import layout
from tomviz.storage import APP_ROOT, SHIPPED
from tomviz.store.catalogue import all_results
from tomviz.ui import datasets, jobs
from tomviz.ui.tour.steps import STEPS

pytestmark = pytest.mark.slow

PAGES = sorted(path.stem for path in (APP_ROOT / "pages").glob("*.py"))
SHOWN_UNASKED = ("belief", "agent", "reader", "prices", "decoder", "tournament")
"""The default model's are on show when a page is opened with no choices."""
RESULTS = [result for result in all_results() if result.folder.parent == SHIPPED]
IDS = tuple(result.id for result in RESULTS)
MADE = set()  # a file that is named for its result is the same on every page


def views_of(result):
    """Each page that shows it, with the link's choices that make it do so."""
    manifest, model = result.manifest, result.manifest.model and result.manifest.model.name
    if result.kind != "study":
        yield "share", {"result": result.id}
    match result.kind:
        case "study":
            link = {"stories": manifest.data.source, "model": model, "study": result.id}
            yield "compare", {"studies": result.id}
            yield "tune", link | {"edit": "projection"}
            yield "share", link | {"result": "none"}
            for page in ("findings", "stories", "layers"):
                yield page, link
        case "accuracy":
            yield "stories", {"stories": manifest.source, "model": model}
        case "trace":
            yield "trace", {"stories": manifest.source, "model": model}
        case "switch":
            yield "tune", {"stories": manifest.source, "model": model, "edit": "switch"}
        case "concept":
            yield "concepts", {"model": model, "concept": result.id}
        case "tournament" if model != DEFAULT_MODEL:
            yield "tournament", {"model": model}
        case "contest":
            yield "judge", {"contest": result.id}
        case "agent" if model != DEFAULT_MODEL:
            yield "chat", {"model": model}
        case "reader" | "prices" | "decoder" if model != DEFAULT_MODEL:
            yield "negotiations", {"model": model}
        case "tour":
            yield from (("home", {"stop": step}) for step in STEPS)
        case "answers" | "scores":
            yield from rows_by_result().get(result.id, ())
        case kind:
            assert kind in SHOWN_UNASKED, f"Say which pages show a {kind}."


@cache
def rows_by_result():
    return {
        entry.origin.result.id: [("benchmarks", {"table": str(number), "entry": entry.name})]
        for number in layout.TITLES
        for row in layout.table(number, RESULTS).rows
        for entry in row.values()
        if entry.origin
    }


VIEWS = {
    f"{page}?{'&'.join(link.values())}": (page, link)
    for page, link in [*((page, {}) for page in PAGES), *(v for r in RESULTS for v in views_of(r))]
}


@pytest.fixture
def harmless(only_the_tiny_model, real_datasets, monkeypatch):
    """No button starts a job or a download, and each file that a page offers is made at once."""

    def refuse(_):
        raise TomvizError("There is no network.")

    def download_button(label, make, name, **settings):
        known = MADE if name.startswith(IDS) else made
        if name not in known and not settings.get("disabled"):
            known.add(name)
            assert make()

    made = set()
    monkeypatch.setattr(jobs, "start", lambda request: request.command)
    monkeypatch.setattr(datasets, "download", refuse)
    monkeypatch.setattr(st, "download_button", download_button)


@pytest.mark.usefixtures("harmless")
@pytest.mark.parametrize("view", VIEWS)
def test_every_control_on_every_shipped_result(view):
    page, link = VIEWS[view]
    press_everything(InProcess(page, link), seen=set(), depth=0 if link else 3)


@pytest.mark.usefixtures("harmless")
def test_every_control_of_the_sidebar():
    press_everything(InProcess("findings", {}, "sidebar"), seen := set(), depth=1)
    assert {"selectbox choice_stories", "selectbox choice_model"} <= {name for name, _ in seen}


@pytest.mark.usefixtures("harmless", "studied")
@pytest.mark.parametrize("edit", ["projection", "switch"])
def test_every_control_of_a_live_edit(edit, tiny_switch):
    install(tiny_switch)
    press_everything(InProcess("tune", {"edit": edit}), seen := set(), depth=1)
    assert any(name.startswith("select_slider") for name, _ in seen)
