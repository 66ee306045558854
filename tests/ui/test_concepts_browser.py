"""What a real browser's clicks can do to the Concepts page, with a tiny model."""

import json
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.speed import servers
from tests.concepts.test_concepts import PAIRS
from tests.engine.test_worker import wait_until
from tests.ui.test_browser import browser, page, settle  # noqa: F401
from tomviz.concepts import collection
from tomviz.storage import APP_ROOT, cache_dir

pytestmark = pytest.mark.slow


@pytest.fixture
def server(worker, tmp_path):
    for name in ("first", "second", "third"):
        collection.keep(name, {1: np.ones(32, np.float32)}, worker.wait().model, "")
    with servers.serving(tmp_path, "--model", worker.spec.name, PYTHONPATH=str(APP_ROOT)) as own:
        yield own


@contextmanager
def model_paused(server):
    """So that a fit lasts for as long as the test needs."""
    with ExitStack() as paused:
        for process in server.process.children(recursive=True):
            process.suspend()
            paused.callback(process.resume)
        yield


def kept():
    return sorted(path.name.split("-")[1] for path in (cache_dir() / "results").iterdir())


def press(page, name):  # noqa: F811
    page.get_by_role("button", name=name).click()


def opens_list(page, option):  # noqa: F811
    """The scroll that brings the box into view can close its list again."""
    page.get_by_role("combobox", name="A concept").press("ArrowDown")
    page.wait_for_timeout(300)
    return page.get_by_role("option", name=option).is_visible()


def test_no_click_loses_more_than_it_names(page, server):  # noqa: F811
    page.goto(f"{server.url}/concepts")
    expect(page.get_by_text("Live on")).to_be_visible()
    settle(page)
    page.get_by_text("A file of pairs").click()
    old = {"name": "old.json", "mimeType": "text/plain", "buffer": json.dumps(PAIRS).encode()}
    page.locator(".st-key-pairs_file input").set_input_files(old)
    typed = "\n".join(map(" | ".join, [("blue", "open"), *PAIRS[:6]]))
    page.get_by_role("textbox", name="Type 12 or more pairs").fill(typed)
    expect(page.get_by_text("old.json")).to_be_visible()
    press(page, "Fit it")
    expect(page.get_by_text("Which do you mean?")).to_be_visible()

    with model_paused(server):
        press(page, "Fit the typed pairs")
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        wait_until(lambda: opens_list(page, "second"))
        page.get_by_role("option", name="second").click()
        page.wait_for_url("**concept=concept-second**")
        page.reload()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    settle(page)
    assert kept() == ["blue", "first", "second", "third"]

    press(page, "Delete")
    page.get_by_role("button", name="Delete “second” for good").dblclick()
    expect(page.get_by_text("Deleted “second”.").first).to_be_visible()
    expect(page.get_by_role("button", name="for good")).to_have_count(0)
    page.mouse.down()  # as a slower second click would
    page.mouse.up()
    settle(page)
    assert kept() == ["blue", "first", "third"]
