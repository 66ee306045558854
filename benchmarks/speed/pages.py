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
    from playwright.sync_api import Browser, Locator, Page

PAGES = {"": "Tour", "findings": "Findings", "stories": "Stories", "layers": "Layers"}
PAGES |= {"judge": "Judge", "negotiations": "Negotiations", "benchmarks": "Benchmarks"}
_PATIENCE_MS = 300_000

# Resolves to the time of the first frame in which the run is over and every chart is drawn.
_SHOWN = """old => new Promise(done => {
    const frame = () => {
        const title = document.querySelector('h1')?.textContent;
        const charts = [...document.querySelectorAll('.stPlotlyChart, .stEChartsChart')];
        const isOver = document.querySelector('[data-test-script-state=notRunning]')
            && !document.querySelector('[data-testid=stSkeleton]');
        title && title !== old && isOver && charts.every(chart => chart.querySelector('svg'))
            ? done(performance.now()) : requestAnimationFrame(frame);
    };
    frame();
})"""
# The same for both of Tune's charts, once they have changed.
_WATCH_CHARTS = """() => {
    const drawn = () => [...document.querySelectorAll('.stEChartsChart')].map(
        chart => [...chart.querySelectorAll('svg path')].map(path => path.getAttribute('d')) + '');
    const before = drawn();
    window.redrawn = new Promise((done, fail) => {
        setTimeout(fail, 60000, "the charts never changed");
        const frame = () => drawn().filter((now, i) => now !== before[i]).length === 2
            ? done(performance.now()) : requestAnimationFrame(frame);
        frame();
    });
}"""
# The same for the sentence and the bars under the sliders, up to the frame after their change.
_WATCH_OUTCOME = """() => {
    const stops = [...document.querySelectorAll('.st-key-outcome .tv-stop')];
    const shown = () => stops.filter(own => own.checkVisibility()).map(own => own.className) + '';
    const before = shown();
    window.redrawn = new Promise((done, fail) => {
        setTimeout(fail, 60000, "the outcome never changed");
        const frame = () => shown() !== before
            ? setTimeout(() => done(performance.now())) : requestAnimationFrame(frame);
        frame();
    });
}"""
_NOTE_EVENTS = """for (const kind of ['keydown', 'pointerdown'])
    addEventListener(kind, event => { window.acted = event.timeStamp }, true)"""


def browser_figures(browser: "Browser", folder: Path) -> Iterator[Figure]:
    seconds = median(_cold_start(browser, serving_nothing(folder)) for _ in range(3))
    yield Figure(
        "cold_streamlit", "A Streamlit app of one title, from a cold start: seconds", seconds
    )
    for path, name in PAGES.items():
        seconds = median(_cold_start(browser, serving(folder), path) for _ in range(3))
        yield Figure(
            f"cold_{name.lower()}", f"{name}, from a cold start: seconds", seconds, None, 3
        )
    with serving(folder) as server, open_page(browser, f"{server.url}/tune") as page:
        page.locator(".st-key-outcome").wait_for()
        visits = [[visit(page, name) for name in PAGES.values()] for _ in range(6)][1:]
        for name, own in zip(PAGES.values(), zip(*visits, strict=True), strict=True):
            yield Figure(f"warm_{name.lower()}", f"{name}, after: seconds", median(own), None, 0.5)
        visit(page, "Tune")
        yield from outcome_figures(page)
        for name in ("alpha", "layer"):
            what = f"A move of the {name} slider, to the redrawn charts: seconds"
            yield Figure(f"{name}_move", what, median(moves(page, name)), at_most=0.3)
        seconds = median(moves(page, "layer", pause_ms=0))
        yield Figure("hasty_move", "  the same, with no pause between moves", seconds, at_most=0.3)
        _start_study(open_page(browser, f"{server.url}/run"))
        slowest = max(*moves(page, "alpha"), *moves(page, "layer"))
        yield Figure("move_during_study", "  the slowest while a study runs", slowest, None, 2)


def outcome_figures(page: "Page") -> Iterator[Figure]:
    """Once the story is ready, which is when the layer furthest from the first one is."""
    page.locator(".tv-layer-0 .tv-card").first.wait_for(state="attached")
    for name in ("alpha", "layer"):
        seconds = median(moves(page, name, watch=_WATCH_OUTCOME))
        what = f"A move of the {name} slider, to its sentence and bars: seconds"
        yield Figure(f"{name}_outcome", what, seconds, at_most=0.05)


def open_page(browser: "Browser", url: str) -> "Page":
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(_PATIENCE_MS)
    page.add_init_script(_NOTE_EVENTS)
    page.goto(url, wait_until="commit")
    page.get_by_role("heading", level=1).wait_for()
    return page


def slider(page: "Page", name: str) -> "Locator":
    return page.locator(f".st-key-choice_{name}").get_by_role("slider")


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
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name, exact=True).click()
    seconds = (wait_until_shown(page, title) - page.evaluate("acted")) / 1000
    page.wait_for_timeout(500)
    return seconds


def moves(page: "Page", name: str, pause_ms: int = 1500, watch: str = _WATCH_CHARTS) -> list[float]:
    """Four stops down and up again, twice over, with a pause to read each."""
    seconds = []
    for key in (["ArrowLeft"] * 4 + ["ArrowRight"] * 4) * 2:
        page.evaluate(watch)
        slider(page, name).press(key)
        seconds.append((page.evaluate("redrawn") - page.evaluate("acted")) / 1000)
        page.wait_for_timeout(pause_ms)
    return seconds


def _start_study(page: "Page") -> None:
    """Its tab closes once it is editing, which is its heaviest work."""
    page.get_by_text("For experts").click()
    page.get_by_label("Only the first N stories").fill("40")
    page.get_by_role("button", name="Run the study").click()
    page.get_by_text("Editing story").wait_for()
    page.close()
