"""No control on any page gives a traceback in a real Chromium.

All the views take too long for every run, so all but two wait for `--every-view`.
"""

from urllib.parse import urlencode

import pytest

from benchmarks.speed import servers
from tests.conftest import DATASETS, require
from tests.ui.pressing import InBrowser, press_everything
from tests.ui.views import VIEWS
from tomviz.storage import APP_ROOT

pytestmark = pytest.mark.slow

PATIENCE_MS = 120_000
HARMLESS = """
from types import SimpleNamespace

from tomviz.errors import TomvizError
from tomviz.engine import pool
from tomviz.ui import datasets, jobs


def refuse(*_, **__):
    raise TomvizError("There is no network.")


absent = SimpleNamespace(status=TomvizError("No model."), close=lambda: None, submit=refuse)
pool.Worker = lambda spec, ray: absent
jobs.start = lambda request: request.command
datasets.download = refuse
"""
"""A plugin, so that no button loads a model, starts a job or downloads anything."""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require("browser", servers.chromium(), "Chromium isn't on the PATH")
    home = tmp_path_factory.mktemp("home")
    (plugin := home / "harmless.py").write_text(HARMLESS)
    settings = {"TOMVIZ_PLUGINS": plugin, "TOMVIZ_DATA": DATASETS, "PYTHONPATH": APP_ROOT}
    environment = {name: str(own) for name, own in settings.items()}
    with servers.serving(home, HF_HUB_OFFLINE="1", **environment) as running:
        yield running


@pytest.fixture(scope="module")
def context(server):
    with servers.browsing() as browser:
        yield browser.new_context(viewport={"width": 1200, "height": 700}, reduced_motion="reduce")


def pytest_generate_tests(metafunc):
    is_whole = metafunc.config.getoption("every_view")
    metafunc.parametrize("view", list(VIEWS) if is_whole else ["home?", "story?"])


def test_every_control_of_a_view(server, context, view):
    name, link = VIEWS[view]
    logged, errors = len(server.log.read_text()), []
    with context.new_page() as page:
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(error))
        tab = InBrowser(page, f"{server.url}/{name.removeprefix('home')}?{urlencode(link)}")
        assert tab.presses()
        press_everything(tab, seen=set(), depth=0)
    assert errors == []
    assert "Traceback" not in server.log.read_text()[logged:]
