"""What the tests of the negotiation pages share. Importing a fixture puts it in use."""

import pytest

from tests.conftest import host
from tests.engine.test_worker import wait_until
from tests.ui.pages import load_only

HOSTILE = "<img src=x onerror=alert(1)> $20 or $30 ![](http://127.0.0.1:9/x.png)"


@pytest.fixture(autouse=True)
def only_the_tiny_model(camp, monkeypatch):
    load_only(camp.worker, monkeypatch)


@pytest.fixture
def tiny(trained, monkeypatch):
    host(monkeypatch, trained.worker.spec)


@pytest.fixture
def latent(decoded, monkeypatch):
    host(monkeypatch, decoded.worker.spec)
    return decoded


def settled(app):
    wait_until(lambda: app.session_state["table"].underway is None)
    app.run()
    assert not app.exception
    return app.session_state["table"].chat


def say(app, text):
    app.chat_input[0].set_value(text).run()
    return settled(app)


def last_reply(requests):
    """Of the requests to generate. Reading ahead, which may follow it, has a single branch."""
    return [request for request in requests if len(request.branches) > 1][-1]
