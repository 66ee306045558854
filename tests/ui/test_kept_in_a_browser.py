"""What a tab keeps, where only a real Chromium can show it. It is public, under a base path."""

import re
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.speed import servers
from tests.data.test_story_files import table
from tests.ui.test_browser import PATIENCE_MS, browser, say, settle  # noqa: F401
from tomviz.ui import tab_state

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(browser, tiny_folder, tmp_path_factory):  # noqa: F811
    options = ("--model", tiny_folder("llama-long"), "--public", "--address", "127.0.0.1")
    home, mount = tmp_path_factory.mktemp("home"), {"STREAMLIT_SERVER_BASE_URL_PATH": "lab/tom"}
    with servers.serving(home, *options, HF_HUB_OFFLINE="1", **mount) as running:
        yield replace(running, url=f"{running.url}/lab/tom")
    assert [p for p in home.rglob("*") if p.is_file() and b"quince" in p.read_bytes()] == []


@pytest.fixture
def visitor(browser):  # noqa: F811
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context


def opened(visitor, address):
    page = visitor.new_page()
    page.goto(address)
    return page


def said(page):
    return page.locator(".tv-own p")


def names_in(address):
    return set(parse_qs(urlsplit(address).query))


@contextmanager
def stalled(server):
    """The model gives no reply until this ends."""
    workers = server.process.children()
    try:
        for worker in workers:
            worker.suspend()
        yield
    finally:
        for worker in workers:
            worker.resume()


def test_no_turn_is_lost_while_a_reply_is_awaited_and_each_tab_has_its_own(visitor, server):
    page = opened(visitor, f"{server.url}/chat?talk=free")
    expect(page.get_by_test_id("stChatInputTextArea")).to_be_enabled()
    turns = ["A quince?", "Or a pear?", "Or a fig?"]
    with stalled(server):
        for count, turn in enumerate(turns, 1):
            say(page, turn)
            expect(said(page)).to_have_text(turns[:count])
        page.reload()
        expect(said(page)).to_have_text(turns)
    settle(page)
    assert "…" not in page.locator(".tv-reply p").all_inner_texts()
    assert names_in(page.url) == {"talk", "seed", "scenario", "rules"}

    with visitor.expect_page() as popup:  # it gets a copy of sessionStorage, as a duplicate does
        page.evaluate("open(location.href)")
    say(twin := popup.value, "Only here")
    expect(said(twin)).to_have_text([*turns, "Only here"])
    page.reload()
    expect(said(page)).to_have_text(turns)

    copied = opened(visitor, page.url)
    expect(copied.get_by_test_id("stChatInputTextArea")).to_be_enabled()
    assert said(copied).count() == 0
    page.get_by_role("button", name="Make a link").click()
    copied.goto(page.get_by_test_id("stCode").inner_text())
    expect(said(copied)).to_have_text(turns)
    expect(copied).not_to_have_url(re.compile("turns"))
    copied.go_back()
    assert "turns" not in copied.url


def test_a_game_and_an_upload_outlast_a_reload_on_another_page(visitor, server):
    page = opened(visitor, f"{server.url}/chat")
    say(page, "I need a quince")
    expect(page.get_by_role("button", name="Not what I meant")).to_be_visible()
    with stalled(server):
        say(page, "And water")
        expect(said(page)).to_have_count(2)
        page.reload()
        expect(page.get_by_test_id("stChatInputTextArea")).to_have_value("And water")
    assert names_in(page.url) == {"seed", "scenario", "rules"}

    page.get_by_role("link", name="Story").click()
    page.get_by_text("Upload", exact=True).click()
    expect(page.get_by_text("Start from a template")).to_be_visible()
    content = table().replace("Zoë", "Zoë quince").encode()
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("mine.csv: 2 stories")).to_be_visible()
    page.reload()
    expect(page.get_by_text("mine.csv: 2 stories")).to_be_visible()
    page.get_by_role("link", name="Chat").click()
    expect(said(page)).to_have_text(["I need a quince"])


def test_a_double_click_presses_once_only_where_that_is_asked_for(visitor):
    page, counter = visitor.new_page(), '<button onclick="this.innerText++">0</button>'
    page.set_content(f'<div class="st-key-once_vote">{counter}</div>{counter}')
    page.add_script_tag(content=tab_state._SCRIPT, type="module")
    page.wait_for_function("window.tomviz")
    for button in page.get_by_role("button").all():
        button.dblclick()
    expect(page.get_by_role("button")).to_have_text(["1", "2"])
