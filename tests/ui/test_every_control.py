"""No control on any page gives a traceback, on any shipped result.

This runs the pages in this process, where a press costs a tenth of what it does in a browser. Each
result's views are opened, but without `--every-view` a page's control is pressed on only the first
of them that has it.
"""

from collections import defaultdict

import pytest
import streamlit as st

from tests.conftest import install
from tests.ui.pressing import InProcess, press_everything
from tests.ui.views import RESULTS, VIEWS
from tomviz.errors import TomvizError
from tomviz.store.addresses import address
from tomviz.ui import datasets, jobs

pytestmark = pytest.mark.slow

KINDS = {result.id: result.kind for result in RESULTS}
MADE, PRESSED = set(), defaultdict(set)


@pytest.fixture
def harmless(only_the_tiny_model, real_datasets, monkeypatch, pytestconfig):
    """No button starts a job or a download, and each file that a page offers is made at once."""

    def refuse(_):
        raise TomvizError("There is no network.")

    def download_button(label, make, name, **settings):
        id = next(filter(name.startswith, KINDS), None)
        known = MADE if id else made  # a result's file is the same on every page
        if id and not pytestconfig.getoption("every_view"):
            name = name.replace(id, KINDS[id])
        if name not in known and not settings.get("disabled"):
            known.add(name)
            assert make()

    made = set()
    monkeypatch.setattr(jobs, "start", lambda request: request.command)
    monkeypatch.setattr(datasets, "download", refuse)
    monkeypatch.setattr(st, "download_button", download_button)


@pytest.mark.usefixtures("harmless")
@pytest.mark.parametrize("view", VIEWS)
def test_every_control_on_every_shipped_result(view, pytestconfig):
    page, link = VIEWS[view]
    seen = set() if pytestconfig.getoption("every_view") else PRESSED[address(page, link)[0]]
    press_everything(InProcess(page, link), seen, depth=0 if link else 1)


@pytest.mark.usefixtures("harmless", "studied")
@pytest.mark.parametrize("edit", ["projection", "switch"])
def test_every_control_of_a_live_edit(edit, tiny_switch):
    install(tiny_switch)
    press_everything(InProcess("tune", {"edit": edit}), seen := set(), depth=1)
    assert any(name.startswith("select_slider") for name, _ in seen)
