"""The real server, the real default model and a real Chromium, from a folder with no settings."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import real_model, require
from tests.serving.test_worker import wait_until
from tomviz.evaluation.tables import cell_stories
from tomviz.results.catalogue import find_study
from tomviz.results.study import ProjectionKind
from tomviz.serving.protocol import DEFAULT_MODEL

PATIENCE_MS = 120_000


class Server:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self.log = f"http://127.0.0.1:{self.port}", folder / "log"
        places = {"TOMVIZ_CACHE": str(folder / "cache"), "TOMVIZ_DATA": str(folder / "data")}
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                [sys.executable, "-m", "tomviz", "serve", "--port", str(self.port), "--no-browser"],
                cwd=folder,
                env={**os.environ, **places, "HF_HUB_OFFLINE": "1"},
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def listening(self):
        return {c.laddr for c in self.process.net_connections() if c.status == psutil.CONN_LISTEN}


@pytest.fixture(scope="module")
def browser():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    require("browser", path, "Chromium isn't on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    real_model(DEFAULT_MODEL)
    running = Server(tmp_path_factory.mktemp("server"))
    try:
        wait_until(running.listening)
        yield running
    finally:
        with suppress(psutil.NoSuchProcess):
            running.process.kill()


@pytest.fixture
def page(browser, server):
    page, trouble = browser.new_page(viewport={"width": 1400, "height": 1300}), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", trouble.append)
    page.on(
        "request",
        lambda r: r.url.startswith((server.url, "data:", "blob:")) or trouble.append(r.url),
    )
    yield page
    assert page.get_by_test_id("stException").count() == 0
    page.close()
    assert trouble == []


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("tune", "Can you flip"),  # first, while the server is cold
        ("layers", "Where in the model"),
        ("stories", "What does the character"),
        ("run", "What about another model"),
        ("negotiations", "What does each negotiator"),
        ("chat", "Can you out-haggle"),
        ("judge", "Does steering bring"),
        ("benchmarks", "Is the theory of mind"),
        ("", "Does a model step"),
    ],
)
def test_every_page_opens_from_its_own_link(page, server, path, title):
    page.goto(f"{server.url}/{path}")
    expect(page.get_by_role("heading", level=1)).to_contain_text(title)
    expect(page.get_by_test_id("stSidebar").get_by_role("combobox", name="Model")).to_be_visible()
    settle(page)


def test_from_a_story_to_a_cell_to_a_slider_that_moves_the_real_model(page, server):
    study, kind, layer = find_study("builtin-smollm2-360m"), ProjectionKind.ANCHORED, 29
    page.goto(f"{server.url}/stories")
    expect(page.get_by_text("Live on")).to_be_visible()
    page.get_by_role("textbox", name="Search").fill("tomasz honey")
    page.keyboard.press("Enter")
    expect(page.locator(".tv-card del")).to_contain_text("A bear wanders up")
    expect(page.locator(".tv-card mark").first).to_have_text("You")

    page.get_by_role("link", name="See where answers flip").click()
    points = page.locator(".st-key-map_0 .scatterlayer .point")
    expect(points).to_have_count(32 * 9)
    settle(page)
    cell = points.nth(layer * 9 + study.manifest.alphas[kind].index(0.1))

    def is_hovered():  # Plotly takes a click only on the point that its tooltip is showing
        page.mouse.move(0, 0)
        cell.hover(force=True)
        page.wait_for_timeout(300)
        return f"Layer {layer}, α 0.1" in page.locator(".st-key-map_0 .hoverlayer").text_content()

    wait_until(is_hovered)
    cell.click(force=True)
    expect(page.get_by_role("heading", name=f"Stories at layer {layer}, α = 0.1")).to_be_visible()

    strong = cell_stories(study, kind, layer, 0.1).iloc[0]
    page.get_by_role("button", name=f"Open {strong['story']} in Tune").click()
    outcome = page.locator(".st-key-outcome")
    expect(outcome).to_contain_text("The answer flips")
    assert shares(outcome) == pytest.approx(
        strong[["before", "edited", "control"]].tolist(), abs=0.011
    )

    settle(page)
    page.locator(".st-key-choice_alpha").get_by_role("slider").press("Home")
    expect(outcome).to_contain_text("The answer stays")
    gentle = cell_stories(study, kind, layer, 30).set_index("story").loc[strong["story"]]
    assert shares(outcome)[1] == pytest.approx(gentle["edited"], abs=0.011)
    assert "alpha=30" in page.url


def test_a_click_on_a_score_opens_it_and_its_table_downloads(page, server):
    page.goto(f"{server.url}/benchmarks?table=4")
    grid = page.locator(".st-key-table_4 .dvn-scroller")
    expect(page.get_by_role("heading", name="Behind a score")).to_be_visible()
    settle(page)
    grid.click(position={"x": grid.bounding_box()["width"] - 40, "y": 50})
    expect(page).to_have_url(re.compile("entry=SmolLM2-135M.*score="))
    settle(page)
    with page.expect_download() as saved:
        page.get_by_role("button", name="LaTeX").click()
    assert "Llama 3 8B & Fine-tuning" in saved.value.path().read_text(encoding="utf-8")


def say(page, text):
    box = page.get_by_test_id("stChatInputTextArea")
    expect(box).to_be_enabled()
    box.fill(text)
    box.press("Enter")


def replies(page):
    """The plain and the steered reply, once both are whole."""
    expect(page.get_by_role("button", name="Going on from this")).to_be_visible()
    settle(page)
    return [page.locator(f".tv-reply.tv-{voice} p").inner_text() for voice in ("plain", "steered")]


def test_a_game_is_played_to_its_end_while_another_tab_plays_its_own(page, server):
    other = page.context.browser.new_page()
    other.goto(f"{server.url}/chat?strength=0&desire=food")
    page.goto(f"{server.url}/chat")
    page.get_by_text("Thirsty", exact=True).click()
    expect(page).to_have_url(re.compile("desire=water"))
    settle(page)
    say(page, "Hi! I need firewood most, $20 or $30 worth. What about you?")
    say(other, "Hello, I mostly need water.")

    plain, steered = replies(page)
    for _ in range(3):  # each game has a fresh seed, and the dial works about nine times in ten
        if plain == steered or "water" not in steered.lower():
            page.get_by_role("button", name="Retry").click()
            expect(page.get_by_test_id("stChatInputTextArea")).to_be_disabled()
            plain, steered = replies(page)
    assert plain != steered
    assert "water" in steered.lower()
    expect(page.locator(".tv-own p")).to_contain_text("$20 or $30 worth")
    expect(page.locator(".st-key-belief_panel .tv-item").first).to_contain_text("firewood")
    assert len(set(replies(other))) == 1
    expect(other.locator(".st-key-belief_panel .tv-item").first).to_contain_text("water")
    expect(other.locator(".tv-own")).to_have_count(1)
    other.close()

    for item in ("Food", "Water", "Firewood"):
        page.get_by_label(f"{item} for you").fill("3")
        page.keyboard.press("Enter")
    page.get_by_role("button", name="Offer this (36 points)").click()
    page.get_by_role("button", name=re.compile("Accept .*3 firewood")).click()
    ending = page.locator(".st-key-ending")
    ending.get_by_role("combobox").click()
    page.get_by_role("option", name="water › food › firewood").click()
    expect(ending).to_contain_text(re.compile(r"You score \d+ points, and the agent 2\d"))
    expect(ending).to_contain_text("places right")


def test_the_server_is_private_and_quiet_and_takes_its_worker_with_it(server):
    assert server.listening() == {("127.0.0.1", server.port)}
    assert not re.search(
        "Traceback|Warning|torch|statistics", server.log.read_text(), re.IGNORECASE
    )
    workers = server.process.children()
    server.process.kill()
    wait_until(
        lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers)
    )


def shares(outcome):
    return [int(number) / 100 for number in re.findall(r"(\d+)%", outcome.inner_text())]
