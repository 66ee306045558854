"""A built wheel, served from outside the checkout, with the default model and a real Chromium."""

import re
import subprocess
import sys
from itertools import product
from urllib.parse import parse_qsl, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.speed import crowd, servers
from tests.conftest import real_model, require
from tests.engine.test_worker import wait_until
from tomviz.belief.study.estimates import cell_stories
from tomviz.belief.study.result import Study
from tomviz.engine.protocol import DEFAULT_MODEL
from tomviz.storage import APP_ROOT
from tomviz.store.catalogue import find
from tomviz.store.result import Result

pytestmark = pytest.mark.slow

PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    require("browser", servers.chromium(), "Chromium isn't on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with servers.browsing() as running:
        yield running


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    wheels, site = map(tmp_path_factory.mktemp, ("wheels", "site"))
    pip, alone = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-index"]
    build = ["wheel", *alone, "--no-build-isolation", "--wheel-dir", wheels, APP_ROOT]
    subprocess.run([*pip, *build], check=True)
    subprocess.run([*pip, "install", *alone, "--target", site, *wheels.iterdir()], check=True)
    return site


@pytest.fixture(scope="module")
def server(browser, installed, tmp_path_factory):
    real_model(DEFAULT_MODEL)
    home, before = tmp_path_factory.mktemp("home"), written(installed)
    places = {"PYTHONPATH": str(installed), "XDG_DATA_HOME": str(home)}
    unset = {"TOMVIZ_CACHE": "", "TOMVIZ_DATA": ""}
    with servers.serving(home, HF_HUB_OFFLINE="1", **places, **unset) as running:
        yield running
    assert written(installed) == before


def written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.*") if path.suffix != ".pyc"}


@pytest.fixture
def page(browser, server):
    """It must log no error, and ask for nothing but the server's own files."""
    page, trouble = browser.new_page(viewport={"width": 1400, "height": 1300}), []
    own = (server.url, "data:", "blob:", "file:")
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
    page.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
    yield page
    assert page.get_by_test_id("stException").count() == 0
    page.close()
    assert trouble == []


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


@pytest.mark.parametrize(
    ("path", "there"),
    [
        ("tune?layer=3", "story?layer=3&show=flip"),  # first, while the server is cold
        ("layers?alpha=1", "results?alpha=1&part=layers"),
        ("negotiations?turn=2", "negotiation?turn=2"),
        ("concepts", "concepts"),
        ("chat?talk=free&speaker=own", "chat?talk=free"),
    ],
)
def test_a_link_to_a_page_of_today_or_of_a_release_opens_its_view(page, server, path, there):
    page.goto(f"{server.url}/{path}")
    expect(page.get_by_role("combobox", name="Model")).to_be_in_viewport()
    settle(page)
    now, asked = urlsplit(page.url), urlsplit(f"/{there}")
    assert now.path == asked.path and set(parse_qsl(now.query)) >= set(parse_qsl(asked.query))
    expect(page.get_by_test_id("stTopNavLink")).to_have_count(6)


def test_from_a_story_to_a_cell_to_a_slider_that_moves_the_real_model(page, server):
    study, kind, layer = find(Study, name="builtin-smollm2-360m"), "anchored", 29
    page.goto(f"{server.url}/story")
    expect(page.get_by_text("Live on")).to_be_visible()
    page.get_by_role("textbox", name="Search").fill("tomasz honey")
    page.keyboard.press("Enter")
    expect(page.locator(".tv-card del")).to_contain_text("A bear wanders up")
    expect(page.locator(".tv-card mark").first).to_have_text("You")

    page.get_by_role("link", name="Results").click()
    page.get_by_text("Flips by layer").click()
    points = page.locator(".st-key-map_0 .scatterlayer .point")
    expect(points).to_have_count(32 * 7)
    settle(page)
    cell = points.nth(layer * 7 + study.manifest.alphas[kind].index(0.1))

    def is_hovered():  # Plotly takes a click only on the point that its tooltip is showing
        page.mouse.move(0, 0)
        cell.hover(force=True)
        page.wait_for_timeout(300)
        return f"Layer {layer}, α 0.1" in page.locator(".st-key-map_0 .hoverlayer").text_content()

    wait_until(is_hovered)
    cell.click(force=True)
    expect(page.get_by_role("heading", name=f"Stories at layer {layer}, α = 0.1")).to_be_visible()

    strong = cell_stories(study, kind, layer, 0.1).iloc[0]
    page.get_by_role("button", name=f"Open {strong['story']} at this layer").click()
    outcome = page.locator(".st-key-outcome")
    expect(outcome).to_contain_text("The answer flips", use_inner_text=True)
    expect_shares(outcome, slice(3), strong[["before", "edited", "control"]].tolist())

    settle(page)
    page.get_by_text("More, for experts").click()
    bars = page.locator(".tv-charts:visible svg").first
    expect(bars).to_contain_text("False belief: ")
    expect(page.locator(".tv-layer-0 .tv-card").first).to_be_attached()
    settle(page)
    with page.expect_download() as figure:
        page.get_by_role("button", name="The bars as SVG").click()
    saved = figure.value.path().read_text(encoding="utf-8")
    assert "True-belief edit" in saved
    shown = bars.locator(".tv-stop:visible title").all_text_contents()
    assert shown == re.findall("<title>([^<]*%)</title>", saved) != []
    page.locator(".st-key-choice_alpha").get_by_role("slider").press("Home")
    expect(outcome).to_contain_text("The answer stays", use_inner_text=True)
    gentle = cell_stories(study, kind, layer, 10).set_index("story").loc[strong["story"]]
    expect_shares(outcome, slice(1, 2), [gentle["edited"]])
    expect(page).to_have_url(re.compile("alpha=10"))
    page.go_back()
    expect(outcome).to_contain_text("The answer flips", use_inner_text=True)

    settle(page)
    cell = page.locator('.tv-map i[title^="Layer 24, α 1:"]').first
    cell.click()
    there = cell_stories(study, kind, 24, 1).set_index("story").loc[strong["story"]]
    expect(page.get_by_text("At layer 24 and α = 1,")).to_be_visible()
    expect_shares(outcome, slice(1, 2), [there["edited"]])
    settle(page)
    column, row = (own.bounding_box() for own in page.locator(".tv-map b:visible").all()[:2])
    box = cell.bounding_box()
    assert (column["x"], row["y"]) == pytest.approx((box["x"], box["y"]), abs=1)


def test_the_tour_runs_by_keyboard_and_live_gives_what_was_recorded(page, server):
    recorded = find(Result, name="tour-").manifest
    page.goto(f"{server.url}/?step=3")
    expect(page.get_by_text("is running this now")).to_be_visible()
    settle(page)
    page.keyboard.press("PageDown")
    expect(page.locator(".st-key-outcome")).to_contain_text("It still says", use_inner_text=True)
    page.get_by_role("slider").press("End")
    expect(page.locator(".st-key-outcome")).to_contain_text("It has flipped", use_inner_text=True)
    settle(page)
    hardest = list(vars(recorded.flip.nudges[-1]).values())
    expect_shares(page.locator(".st-key-outcome"), slice(1, None, 2), hardest)

    page.keyboard.press("PageDown")  # with the focus still on the slider
    said = next(one for one in recorded.exchanges if one.wants == "water")
    expect(page.locator(".tv-reply p")).to_have_text([said.steered, said.plain, said.random])
    expect(page.get_by_text("is running this now")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="flip it")).to_be_visible()


def test_a_drag_changes_the_outcome_before_the_server_hears_of_it(page, server):
    page.goto(f"{server.url}/?step=9")
    outcome = page.locator(".st-key-outcome")
    expect(outcome).to_contain_text("It still says", use_inner_text=True)
    settle(page)
    page.get_by_role("slider").hover(force=True)
    page.mouse.down()
    end = page.viewport_size["width"] - 1
    page.mouse.move(end, page.get_by_role("slider").bounding_box()["y"], steps=4)
    expect(outcome).to_contain_text("It has flipped", use_inner_text=True)
    assert "nudge" not in page.url


def test_on_a_phone_the_menu_closes_and_the_widest_tables_fit(page, server):
    table = page.locator(".tv-table").first
    for path, width in product(("compare", "benchmarks?table=3"), (1280, 390)):
        page.set_viewport_size({"width": width, "height": 800})
        if path not in page.url:
            page.goto(f"{server.url}/{path}")
        wait_until(lambda: table.evaluate("own => own.scrollWidth <= own.parentNode.clientWidth"))
    page.goto(f"{server.url}/share")
    expect(page.get_by_role("button", name="Report (HTML)").first).to_be_visible()
    settle(page)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Tour", exact=True).click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    expect(page.get_by_role("button", name="Next")).to_be_in_viewport()


def test_a_figure_saves_as_svg_and_the_report_draws_from_its_one_file(page, server, tmp_path):
    page.goto(f"{server.url}/layers")
    page.locator(".st-key-map_0 .main-svg").first.hover(force=True)
    settle(page)
    with page.expect_download() as figure:
        page.locator(".st-key-map_0 .modebar-btn").click()
    assert figure.value.path().read_text(encoding="utf-8").startswith("<svg")
    with page.expect_download() as report:
        page.get_by_role("button", name="Report (HTML)").first.click()
    report.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot .cartesianlayer")).to_have_count(7)


def test_a_click_on_a_score_opens_it_and_its_table_downloads(page, server):
    page.goto(f"{server.url}/benchmarks?table=4")
    expect(page.get_by_role("heading", name="Behind a score")).to_be_visible()
    settle(page)
    page.locator(".tv-scores tbody button").first.click()
    expect(page).to_have_url(re.compile("entry=SmolLM2-135M.*score="))
    expect(page.get_by_role("combobox", name="Row")).to_be_in_viewport()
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
    other.goto(f"{server.url}/chat?strength=0&desire=food&speaker=own")
    page.goto(f"{server.url}/chat?rules=full&speaker=own")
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

    page.get_by_text("Make an offer").click()
    for item in ("Food", "Water", "Firewood"):
        page.get_by_label(f"{item} for you").fill("3")
        page.keyboard.press("Enter")
    page.get_by_role("button", name="Offer this (36 points)").click()
    expect(page.locator(".tv-own")).to_have_count(2)  # or the offer to accept is the earlier one
    expect(page.get_by_text("decided and worded by rule")).to_be_visible()
    settle(page)
    page.get_by_role("button", name=re.compile("Accept .*3 firewood")).click()
    ending = page.locator(".st-key-ending")
    ending.get_by_role("combobox").click()
    page.get_by_role("option", name="water › food › firewood").click()
    expect(ending).to_contain_text(re.compile(r"You score \d+ points, and the agent 2\d"))
    expect(ending).to_contain_text("places right")


def test_a_room_of_people_get_what_each_would_alone(browser, server, monkeypatch):
    monkeypatch.setattr(crowd, "_LINES", crowd._LINES[:1])
    visitors = [*map(crowd.visitor, (0, 1))]  # one tunes and one chats
    alone = [crowd.visit_together(browser, server, [one])[0] for one in visitors]
    assert crowd.visit_together(browser, server, visitors) == alone
    assert len(set(alone)) == len(visitors)


def test_the_server_is_private_and_quiet_and_takes_its_worker_with_it(server):
    listening = [c for c in server.process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert [own.laddr for own in listening] == [("127.0.0.1", urlsplit(server.url).port)]
    assert sys.platform != "linux" or (server.log.parent / "tomviz" / "activations").is_dir()
    assert not re.search(
        "Traceback|Warning|torch|statistics", server.log.read_text(), re.IGNORECASE
    )
    workers = server.process.children()
    server.process.kill()
    wait_until(
        lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers)
    )


def expect_shares(outcome, which, expected):
    """It waits, since a slider that the server moves takes its place after the text is drawn."""

    def shares():
        return [int(number) / 100 for number in re.findall(r"(\d+)%", outcome.inner_text())]

    wait_until(lambda: shares()[which] == pytest.approx(expected, abs=0.011))
