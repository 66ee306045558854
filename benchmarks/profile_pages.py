"""Whose processor time a page takes: the server's, its worker's or the browser's.

Run it as `python benchmarks/profile_pages.py`. The three share the cores, and partly overlap.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Browser

from benchmarks.speed import pages, servers, tuning

_VISITS = 6

Row = tuple[str, list[float]]


def spent(server: psutil.Process | None = None) -> np.ndarray:
    """Seconds so far, by the server, its worker and Chromium."""
    chromium = [own for own in psutil.Process().children(True) if "chrom" in own.name()]
    groups = ([server], server.children(), chromium) if server else ([], [], chromium)
    return np.array([sum(sum(own.cpu_times()[:2]) for own in group) for group in groups])


def measure(server: psutil.Process, act: Callable[[], float | list[float]]) -> list[float]:
    before, seconds = spent(server), np.atleast_1d(act())
    return [median(seconds), *(spent(server) - before) / len(seconds)]


def cold(browser: Browser, folder: Path) -> Iterator[Row]:
    for what, launch, path in (
        ("One title, cold", servers.serving_nothing(folder), ""),
        ("Tour, cold", servers.serving(folder), ""),
        ("Layers, cold", servers.serving(folder), "layers"),
    ):
        before, start = spent(), time.perf_counter()
        with launch as server, pages.open_page(browser, f"{server.url}/{path}") as page:
            pages.wait_until_shown(page)
            yield what, [time.perf_counter() - start, *spent(server.process) - before]


def warm(browser: Browser, folder: Path) -> Iterator[Row]:
    with servers.serving(folder) as server:
        page = pages.open_page(browser, f"{server.url}/story?show=flip")
        page.locator(".st-key-outcome").wait_for()
        for name in ("alpha", "layer"):
            yield f"The {name} slider", measure(server.process, partial(tuning.moves, page, name))
        visits = [partial(pages.visit, page, name) for name in pages.PAGES.values()]
        rounds = [[measure(server.process, one) for one in visits] for _ in range(_VISITS)]
        yield from zip(pages.PAGES.values(), np.median(rounds[1:], axis=0), strict=True)


def main() -> None:
    print(f"{'Seconds':<24}{'waited':>9}{'server':>9}{'worker':>9}{'browser':>9}")
    with tempfile.TemporaryDirectory() as name, servers.browsing() as browser:
        for what, row in chain(cold(browser, Path(name)), warm(browser, Path(name))):
            print(f"{what:<24}", *(f"{seconds:8.2f}" for seconds in row))


if __name__ == "__main__":
    main()
