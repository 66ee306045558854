"""Running the pages in this process."""

import re
from html import unescape
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from tomviz.engine import pool
from tomviz.engine.protocol import EncoderSpec, Loading
from tomviz.engine.supervisor import Worker
from tomviz.storage import APP_ROOT
from tomviz.store.addresses import address
from tomviz.ui import jobs, models, tab_state


class Absent:
    """A model that is forever on its way."""

    status = Loading("Downloading the model", 0.5)

    def close(self):
        pass


def load_only(tiny, monkeypatch):
    """Pages get that running worker, and wait for ever for any other but the rewriter's."""

    def start(spec, ray):
        if isinstance(spec, EncoderSpec):
            return Worker(spec)
        return tiny if spec == tiny.spec else Absent()

    monkeypatch.setattr(pool, "Worker", start)
    monkeypatch.setattr(models, "POOL", pool.Pool())
    monkeypatch.setattr(models.POOL, "_size", 9)
    monkeypatch.setattr(models, "_DUE", 0)
    monkeypatch.setattr(jobs, "_failures", {})
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)  # as `serve` has it


def visit(page, **query):
    """The app, opened from a link to that page, or to one that it has taken in."""
    page, query = address(page, query)
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=120)
    app.switch_page(f"pages/{page}.py").query_params.update(query)
    assert not app.run().exception
    return app


def reloaded(app, page):
    """A new session at the same address, whose browser names the last one as a tab's does."""
    with patch.object(tab_state, "_earlier_token", lambda *_: app.session_state["tab"].token):
        return visit(page, **app.query_params)


def made_link(app, name):
    """The parameters of the link that the page makes when it is asked for one with those words."""
    app.session_state[f"link_{name}"] = True
    (code,) = app.run().main.code
    return dict(parse_qsl(urlsplit(code.value).query))


def upload(app, name, content):
    assert not app.file_uploader[0].set_value((name, content, "")).run().exception


def text_of(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def said_by(app):
    """The page's sentences, without their tooltips."""
    found = (own.proto.body for own in app.main.get("html") if "tv-finding" in own.proto.body)
    return " ".join([text_of(app.markdown), *(unescape(re.sub("<.*?>", "", own)) for own in found)])


def html_of(app):
    return " ".join(element.proto.body for element in app.main.get("html"))


def button(app, label):
    return next(b for b in app.main.button if b.label.replace("\\", "").startswith(label))
