"""No control on any page gives a traceback, on any shipped result.

This runs the pages in this process, where a press costs a tenth of what it does in a browser.
"""

import pytest
import streamlit as st

from tests.conftest import install
from tests.ui.pressing import InProcess, press_everything
from tests.ui.views import RESULTS, VIEWS
from tomviz.errors import TomvizError
from tomviz.ui import datasets, jobs

pytestmark = pytest.mark.slow

IDS = tuple(result.id for result in RESULTS)
MADE = set()  # a file that is named for its result is the same on every page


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
    press_everything(InProcess(page, link), seen=set(), depth=0 if link else 1)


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
