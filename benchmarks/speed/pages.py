"""Timing the dashboard in Chromium, by the page's own clock."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from .figures import Figure
from .servers import Server, serving, serving_nothing

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

PAGES = {"": "Tour", "story": "Story", "results": "Results", "negotiation": "Negotiation"}
PAGES |= {"chat": "Chat", "concepts": "Concepts"}
FLIPPING = "story?show=flip"
_PATIENCE_MS = 300_000

# Resolves to the time of the first frame in which the run is over and every chart is drawn.
_SHOWN = """old => new Promise(done => {
    const frame = () => {
        const title = document.querySelector('h1')?.textContent;
        const charts = [...document.querySelectorAll('.stPlotlyChart')];
        const isOver = document.querySelector('[data-test-script-state=notRunning]')
            && !document.querySelector('[data-testid=stSkeleton]');
        title && title !== old && isOver && charts.every(chart => chart.querySelector('svg'))
            ? done(performance.now()) : requestAnimationFrame(frame);
    };
    frame();
})"""
_NOTE_EVENTS = """for (const kind of ['keydown', 'pointerdown'])
    addEventListener(kind, event => { window.acted = event.timeStamp }, true)"""


def browser_figures(browser: "Browser", folder: Path) -> Iterator[Figure]:
    launches = (serving_nothing, serving)  # in turn, so that both meet the same noise
    starts = [[_cold_start(browser, launch(folder)) for launch in launches] for _ in range(5)]
    bare, tour = map(median, zip(*starts, strict=True))
    yield Figure("cold_streamlit", "A Streamlit app of one title, from a cold start: seconds", bare)
    yield Figure("cold_tour", "Tour, from a cold start: seconds", tour, at_most=3)
    yield Figure("first_page_vs_streamlit", "  times that app's", tour / bare, at_most=1.3)
    for path, name in list(PAGES.items())[1:]:
        seconds = median(_cold_start(browser, serving(folder), path) for _ in range(3))
        yield Figure(
            f"cold_{name.lower()}", f"{name}, from a cold start: seconds", seconds, None, 3
        )
    with serving(folder) as server, open_page(browser, f"{server.url}/{FLIPPING}") as page:
        page.locator(".tv-layer-0 .tv-card").first.wait_for(state="attached")
        visits = [[visit(page, name) for name in PAGES.values()] for _ in range(6)][1:]
    for name, own in zip(PAGES.values(), zip(*visits, strict=True), strict=True):
        yield Figure(f"warm_{name.lower()}", f"{name}, after: seconds", median(own), None, 0.5)


def open_page(browser: "Browser", url: str) -> "Page":
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(_PATIENCE_MS)
    page.add_init_script(_NOTE_EVENTS)
    page.goto(url, wait_until="commit")
    page.get_by_role("heading", level=1).wait_for()
    return page


def wait_until_shown(page: "Page", old_title: str | None = None) -> float:
    """When that was, in the page's milliseconds."""
    return page.evaluate(_SHOWN, old_title)


def _cold_start(
    browser: "Browser", launch: AbstractContextManager[Server], path: str = ""
) -> float:
    """From the command to the whole page, in a browser with nothing cached."""
    start = time.perf_counter()
    with launch as server:
        page = open_page(browser, f"{server.url}/{path}")
        wait_until_shown(page)
        seconds = time.perf_counter() - start
        page.close()
    return seconds


def visit(page: "Page", name: str) -> float:
    title = page.get_by_role("heading", level=1).text_content()
    page.get_by_test_id("stHeader").get_by_role("link", name=name).click()
    seconds = (wait_until_shown(page, title) - page.evaluate("acted")) / 1000
    page.wait_for_timeout(500)
    return seconds
