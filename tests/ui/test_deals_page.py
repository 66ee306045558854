# ruff: noqa: F811
"""Confirming a deal on the Chat page, and taking one back."""

import threading

from tests.negotiation.games import HAGGLE
from tests.ui.negotiation import only_the_tiny_model, say, settled, tiny  # noqa: F401
from tests.ui.pages import button, html_of, said_by, visit
from tomviz.negotiation.agent.opponent import Opponent


def test_a_doubtful_yes_is_confirmed_with_a_click(tiny):
    offered = say(app := visit("chat", rules="full"), "Make me an offer")
    assert say(app, "maybe").ending is None
    assert "perhaps you accept" in html_of(app)
    assert settled(button(app, "Yes").click().run()).ending.user_takes == offered.on_the_table


def test_the_page_stands_while_a_closed_deal_is_being_corrected(tiny, monkeypatch):
    say(app := visit("chat", rules="full"), "Make me an offer")
    assert say(app, "Deal").ending
    drawn, replay = threading.Event(), Opponent.replay
    monkeypatch.setattr(Opponent, "replay", lambda *given: drawn.wait(30) and replay(*given))
    button(app, "I refused").click().run()
    failures, labels = list(app.exception), [one.label for one in app.button]
    drawn.set()
    assert (failures, labels.count("Undo")) == ([], 1)
    assert settled(app).ending is None


def test_the_form_asks_before_a_price_above_the_limit(tiny):
    app = visit("chat", scenario="bargain", seed=str(HAGGLE.seed))
    assert "Offer this" in app.button(key="offer").label
    app.number_input(key="take").set_value(2015).run()
    assert "anyway" in app.button(key="offer").label
    assert "more than the listed price" in said_by(app)
