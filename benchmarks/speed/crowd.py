"""A crowd of browser sessions that tune and chat at once, each checked against itself alone."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from statistics import median
from typing import TYPE_CHECKING

from tomviz.scenarios.campsite import CAMPSITE

from .figures import Figure, watching_memory
from .pages import open_page, slider
from .servers import Server

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

Script = Callable[["Page"], Iterator[str]]
"""Acts and yields, and then waits for what came of it and yields that, over and over."""

_ITEMS = CAMPSITE.items
_LINES = (CAMPSITE.pleas[0], f"Could I take two {_ITEMS[-1]}, then?")
_FIRST_LAYER = 27


def crowd_figures(
    browser: "Browser", server: Server, people: int, minutes: float
) -> Iterator[Figure]:
    """Everyone opens a new tab for each round, so the server also sees sessions come and go."""
    visitors = [_visitor(server.url, number) for number in range(people)]
    alone = [_round(browser, [visitor])[0] for visitor in visitors]
    end, same, peaks, seconds = time.monotonic() + 60 * minutes, [], list[float](), []
    while not peaks or time.monotonic() < end:
        start = time.monotonic()
        with watching_memory(server.process.pid) as samples:
            together = _round(browser, visitors)
        seconds.append(time.monotonic() - start)
        same += [seen == own for seen, own in zip(together, alone, strict=True)]
        peaks.append(max(samples))
    errors = server.log.read_text().count("Traceback")
    yield Figure("room_visits", f"A room of {people}: visits", len(same))
    yield Figure("room_round_seconds", "  seconds for everyone to make one", median(seconds))
    yield Figure("room_same", "  share with the same answers as alone", sum(same) / len(same), 1)
    yield Figure("room_errors", "  errors in the server's log", errors, at_most=0)
    yield Figure("room_memory", "  peak memory of the server and its worker, in GB", max(peaks))
    growth = peaks[-1] / peaks[0]
    yield Figure("room_growth", "  the last round's, times the first's", growth, at_most=1.05)


def _visitor(url: str, number: int) -> tuple[str, Script]:
    if number % 2:
        return f"{url}/chat?seed={number}&desire={_ITEMS[number % 3]}", _chat
    return f"{url}/tune?story=builtin-{number + 1:03}&layer={_FIRST_LAYER}", _tune


def _round(browser: "Browser", visitors: Sequence[tuple[str, Script]]) -> list[tuple[str, ...]]:
    """What each one saw. Everyone acts before anyone waits."""
    with ExitStack() as tabs:
        pages = [tabs.enter_context(open_page(browser, url)) for url, _ in visitors]
        scripts = [script(page) for (_, script), page in zip(visitors, pages, strict=True)]
        return list(zip(*list(zip(*scripts, strict=True)), strict=True))


def _tune(page: "Page") -> Iterator[str]:
    page.get_by_text(f"At layer {_FIRST_LAYER} ").wait_for()
    for layer, _ in enumerate(_LINES, _FIRST_LAYER + 1):  # a move for each line of a chat
        slider(page, "layer").press("ArrowRight")
        yield ""
        page.get_by_text(f"At layer {layer} ").wait_for()
        yield page.locator(".st-key-outcome").inner_text()


def _chat(page: "Page") -> Iterator[str]:
    box = page.get_by_test_id("stChatInputTextArea")
    for line in _LINES:
        box.fill(line)
        box.press("Enter")
        yield ""
        page.locator(".tv-own").get_by_text(line).wait_for()
        page.locator(".st-key-choose_steered [data-testid=stBaseButton-tertiary]").wait_for()
        page.locator("[data-test-script-state=notRunning]").wait_for()
        yield " | ".join(page.locator(".tv-reply p").all_inner_texts())
