"""Browser sessions that tune, trace and chat at once, each checked against itself alone."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from tomviz.core.model import short_name
from tomviz.engine.protocol import DEFAULT_MODEL
from tomviz.negotiation.scenarios.builtin import CAMPSITE

from .figures import Figure, timed, watching_memory
from .pages import open_page
from .servers import Server, serving
from .tuning import slider

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

Script = Callable[["Page"], Iterator[str]]
"""Acts and yields, and then waits for what came of it and yields that, over and over."""
Visitor = tuple[str, Script]

_ITEMS = CAMPSITE.items
_LINES = (CAMPSITE.pleas[0], f"Could I take two {_ITEMS[-1]}, then?")
_FIRST_LAYER = 27
_TRACED_STORIES = 2
_TRACE_PATIENCE_MS = 900_000


def crowd_figures(
    browser: "Browser", folder: Path, people: int, minutes: float
) -> Iterator[Figure]:
    """Everyone opens a new tab for each round, so the server also sees sessions come and go.

    Each then visits another server alone, so that no answer comes from a shared cache.
    """
    visitors, peaks, seconds = [*map(visitor, range(people))], [], []
    rounds: list[list[tuple[str, ...]]] = []
    with _public(folder / "together") as server:
        end = time.monotonic() + 60 * minutes
        while len(rounds) < 2 or time.monotonic() < end:
            with watching_memory(server.process.pid) as samples:
                seen, spent = timed(visit_together, browser, server, visitors)
            rounds.append(seen)
            seconds.append(spent)
            peaks.append(max(samples))
    errors = server.log.read_text().count("Traceback")
    with _public(folder / "alone") as server:
        alone = {one: visit_together(browser, server, [one])[0] for one in dict.fromkeys(visitors)}
    same = [own == alone[one] for seen in rounds for one, own in zip(visitors, seen, strict=True)]
    yield Figure("room_visits", f"A room of {people}: visits", len(same))
    yield Figure("room_round_seconds", "  seconds for everyone to make one", median(seconds))
    yield Figure("room_same", "  share with the same answers as alone", sum(same) / len(same), 1)
    yield Figure("room_errors", "  errors in the server's log", errors, at_most=0)
    yield Figure("room_memory", "  peak memory of the server and its worker, in GB", max(peaks))
    growth = peaks[-1] / peaks[0]
    yield Figure("room_growth", "  the last round's, times the first's", growth, at_most=1.05)


def _public(folder: Path) -> AbstractContextManager[Server]:
    folder.mkdir()
    return serving(folder, "--public", "--address=127.0.0.1")


def visitor(number: int) -> Visitor:
    """A third do each thing. Those who trace follow a presenter, and share a few stories."""
    return [
        (f"story?show=flip&story=builtin-{number + 1:03}&layer={_FIRST_LAYER}", _tune),
        (f"chat?speaker=own&seed={number}&desire={_ITEMS[number // 3 % 3]}", _chat),
        (f"story?show=where&story=builtin-{number % _TRACED_STORIES + 1:03}", _trace),
    ][number % 3]


def visit_together(
    browser: "Browser", server: Server, visitors: Sequence[Visitor]
) -> list[tuple[str, ...]]:
    """What each one saw. Everyone acts before anyone waits."""
    with ExitStack() as tabs:
        pages = [
            tabs.enter_context(open_page(browser, f"{server.url}/{path}")) for path, _ in visitors
        ]
        scripts = [script(page) for (_, script), page in zip(visitors, pages, strict=True)]
        return list(zip(*list(zip(*scripts, strict=True)), strict=True))


def _tune(page: "Page") -> Iterator[str]:
    page.get_by_text(f"At layer {_FIRST_LAYER} ").wait_for()
    for layer, _ in enumerate(_LINES, _FIRST_LAYER + 1):  # a move for each line of a chat
        slider(page, "layer").press("ArrowRight")
        yield ""
        page.get_by_text(f"At layer {layer} ").wait_for()
        yield page.locator(".st-key-outcome").inner_text()


def _trace(page: "Page") -> Iterator[str]:
    yield from [""] * (2 * len(_LINES) - 1)  # it runs while the others act
    finding = page.locator(".st-key-outcome").get_by_text(f"{short_name(DEFAULT_MODEL)}:")
    yield finding.inner_text(timeout=_TRACE_PATIENCE_MS)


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
