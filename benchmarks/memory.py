"""Peak memory of the dashboard and its worker, while a browser tunes and a study runs.

Run `python benchmarks/memory.py [N_STORIES]` with Chromium on the PATH.
"""

import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress

import psutil
from playwright.sync_api import Page, sync_playwright

PORT = 8599
URL = f"http://127.0.0.1:{PORT}"


def resident_bytes(server: psutil.Process) -> int:
    return sum(process.memory_info().rss for process in [server, *server.children()])


def use_dashboard(page: Page, n_stories: int) -> None:
    page.set_default_timeout(3_600_000)
    page.goto(f"{URL}/run")
    page.get_by_text("For experts").click()
    page.get_by_label("Only the first N stories").fill(str(n_stories))
    page.get_by_role("button", name="Run the study").click()
    page.get_by_role("button", name="Cancel").wait_for()
    for number in range(1, 7):
        page.goto(f"{URL}/tune?story=builtin-{number:03}&layer={20 + number}")
        page.locator(".st-key-outcome").wait_for()
    page.goto(f"{URL}/layers")
    page.get_by_text("Made by").wait_for()
    page.goto(f"{URL}/run")
    page.get_by_text(f"· first {n_stories}").wait_for()


def main(n_stories: int) -> None:
    samples: list[int] = []

    def sample(server: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            while True:
                samples.append(resident_bytes(server))
                time.sleep(0.1)

    command = [sys.executable, "-m", "tomviz", "serve", "--port", str(PORT), "--no-browser"]
    with tempfile.TemporaryDirectory() as cache, sync_playwright() as playwright:
        server = psutil.Popen(command, env={**os.environ, "TOMVIZ_CACHE": cache})
        try:
            threading.Thread(target=sample, args=(server,), daemon=True).start()
            while not server.net_connections():
                time.sleep(0.5)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            use_dashboard(browser.new_page(), n_stories)
            print(f"Peak {max(samples) / 1e9:.2f} GB, and {samples[-1] / 1e9:.2f} GB at the end")
        finally:
            server.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
