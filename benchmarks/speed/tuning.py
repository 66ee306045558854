"""Timing Tune in Chromium: its sliders, and a story that the model hasn't read."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from .figures import Figure
from .pages import open_page
from .servers import serving

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Locator, Page

NEW_STORIES = 5

# Each gives the parts of the page that are watched, as a list of texts.
REST = "[document.querySelector('[data-test-script-state=notRunning]') && location.search]"
OUTCOME = """[[...document.querySelectorAll('.st-key-outcome .tv-stop')]
    .filter(own => own.checkVisibility()).map(own => own.className) + '']"""
_FIRST_ANSWER = "[document.querySelector('.st-key-first_answer .tv-card')?.textContent]"
_EDIT = "[document.querySelector('.st-key-outcome .tv-stop p:has(b)')?.textContent]"
_GRID = "[document.querySelector('.tv-layer-0 .tv-stop')?.textContent]"

# `seen[name]` resolves to the time just after the frame in which every part has changed.
_WATCH = """name => {
    const parts = () => %s, before = parts();
    (window.seen ??= {})[name] = new Promise((done, fail) => {
        setTimeout(fail, 120000, `${name} never changed`);
        const changed = () => parts().filter((now, i) => now && now !== before[i]);
        const frame = () => changed().length === before.length
            ? setTimeout(() => done(performance.now())) : requestAnimationFrame(frame);
        frame();
    });
}"""


def tuning_figures(browser: "Browser", folder: Path, pass_seconds: float) -> Iterator[Figure]:
    with serving(folder) as server, open_page(browser, f"{server.url}/story?show=flip") as page:
        wait_until_ready(page)
        for name in ("alpha", "layer"):
            what = f"A move of the {name} slider, to its sentence, bars and cell: seconds"
            yield Figure(f"{name}_outcome", what, median(moves(page, name, OUTCOME)), at_most=0.05)
            seconds = median(moves(page, name))
            yield Figure(f"{name}_move", "  to the rest of the page", seconds, at_most=0.3)
        seconds = median(moves(page, "layer", pause_ms=0))
        yield Figure("hasty_move", "  the same, with no pause between moves", seconds, at_most=0.3)
        waits = (new_story(page, f"builtin-{n:03}") for n in range(1, NEW_STORIES + 1))
        answer, edit, grid = map(median, zip(*waits, strict=True))
        yield Figure("story_answer_seconds", "A new story, to its first answer: seconds", answer)
        yield Figure("story_vs_pass", "  times one plain pass", answer / pass_seconds, at_most=1.5)
        yield Figure("story_edit_seconds", "  seconds to every α of its first layer", edit)
        yield Figure("story_grid_seconds", "  and to every layer that the study carries", grid)
        _start_study(open_page(browser, f"{server.url}/results?part=run"))
        slowest = max(*moves(page, "alpha"), *moves(page, "layer"))
        yield Figure("move_during_study", "The slowest redraw while a study runs", slowest, None, 2)


def wait_until_ready(page: "Page") -> None:
    """The lowest layer is the furthest from where Tune opens, and so comes last."""
    page.locator(".tv-layer-0 .tv-card").first.wait_for(state="attached")
    page.wait_for_timeout(3000)  # for the page to stop fetching layers


def slider(page: "Page", name: str) -> "Locator":
    return page.locator(f".st-key-choice_{name}").get_by_role("slider")


def moves(page: "Page", name: str, parts: str = REST, pause_ms: int = 1000) -> list[float]:
    """Four stops down and up again, twice over, with a pause to read each."""
    seconds = []
    for key in (["ArrowLeft"] * 4 + ["ArrowRight"] * 4) * 2:
        page.evaluate(_WATCH % parts, name)
        slider(page, name).press(key)
        seconds.append(_seconds_until(page, name))
        page.wait_for_timeout(pause_ms)
    return seconds


def new_story(page: "Page", story: str) -> list[float]:
    box = page.locator(".st-key-choice_story").get_by_role("combobox")
    box.click()
    box.fill(story)
    option = page.get_by_role("option", name=story)
    option.wait_for()
    watched = {"answer": _FIRST_ANSWER, "edit": _EDIT, "grid": _GRID}
    for name, parts in watched.items():
        page.evaluate(_WATCH % parts, name)
    option.click()
    seconds = [_seconds_until(page, name) for name in watched]
    wait_until_ready(page)
    return seconds


def _seconds_until(page: "Page", name: str) -> float:
    return (page.evaluate("name => seen[name]", name) - page.evaluate("acted")) / 1000


def _start_study(page: "Page") -> None:
    """Its tab closes once it is editing, which is its heaviest work."""
    page.get_by_text("For experts").click()
    page.get_by_label("Only the first N stories").fill("40")
    page.get_by_role("button", name="Run the study").click()
    page.get_by_text("Editing story").wait_for()
    page.close()
