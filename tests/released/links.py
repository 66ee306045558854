"""Opening a link, and reading off what the page shows."""

import hashlib
import html
import json
import re
from pathlib import Path
from urllib.parse import parse_qsl

from streamlit.testing.v1 import AppTest

from tests.released.seams import address

_APP = Path(__file__).parents[2] / "app.py"
_CHOOSERS = ("selectbox", "select_slider", "radio", "button_group", "text_input", "text_area")
_TEXTS = ("markdown", "caption", "subheader", "code")


def own_collection():
    """What a link calls the stored own stories: a digest of their path, so it can't be recorded."""
    (path,) = Path("cache").resolve().glob("stories/*/stories.json")
    return hashlib.sha256(json.dumps([str(path)]).encode()).hexdigest()[:8]


def visit(link):
    path, _, query = link.removeprefix("/").partition("?")
    app = AppTest.from_file(str(_APP), default_timeout=120)
    page, choices = address(path or "home", dict(parse_qsl(query)))
    app.switch_page(f"pages/{page}.py").query_params.update(choices)
    return checked(app.run())


def upload(app, name):
    return checked(app.file_uploader[0].set_value((name, Path(name).read_bytes(), "")).run())


def checked(app):
    problems = [element.value for element in (*app.exception, *app.error, *app.warning)]
    # A link's own question to the decoder is rightly warned about.
    assert not [one for one in problems if "never learned this question" not in one], problems
    return app


def selected(app):
    """The widgets' values, whatever their labels, keys and order."""
    return sorted(str(own.value) for kind in _CHOOSERS for own in getattr(app, kind) if own.value)


def text_of(app):
    plain = [own.value.replace("\\", "") for kind in _TEXTS for own in getattr(app.main, kind)]
    marked_up = [re.sub("<.*?>", "", own.proto.body) for own in app.main.get("html")]
    return " ".join([*plain, *map(html.unescape, marked_up)])
