import pytest

from tests.concepts.test_concepts import PAIRS, fit
from tests.conftest import host
from tests.ui.negotiation import HOSTILE
from tests.ui.pages import button, html_of, text_of, visit
from tomviz.concepts import collection
from tomviz.runtime.client import Client

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")


def test_a_shipped_concepts_report_needs_no_model():
    app = visit("concepts")
    assert "a random direction on 8 test pairs" in text_of(app.markdown)
    assert len(app.get("plotly_chart")) == 2


def test_typed_pairs_become_a_concept_that_colours_text_and_can_be_deleted(tiny):
    app = visit("concepts")
    typed = "positive | negative\n" + "\n".join(" | ".join(pair) for pair in PAIRS[:8])
    app.text_area(key="pairs_text").set_value("\n".join(typed.splitlines()[:4]))
    assert "Give at least 6" in text_of(button(app, "Fit it").click().run().error)
    app.text_area(key="pairs_text").set_value(typed)
    assert "only 8 pairs" in text_of(button(app, "Fit it").click().run().warning)
    app.text_area[1].set_value(HOSTILE).run()
    assert ("tv-scored" in html_of(app), "<img" in html_of(app)) == (True, False)
    assert "no concepts yet" in text_of(button(app, "Delete it").click().run().info)


def test_a_concept_is_a_dial_and_a_gauge_in_a_free_conversation(tiny, worker):
    concept = collection.renamed(fit(Client(worker)), "<img src=x>")
    app = visit("chat", talk="free", concepts=f"{concept.id}:2")
    app.chat_input[0].set_value(HOSTILE).run()
    ((_, steered),) = app.session_state["free_talk"]
    assert steered["steered"] != steered["plain"]
    assert ("src=x&gt;: steered" in html_of(app), "<img" in html_of(app)) == (True, False)
    assert visit("chat", **app.query_params).session_state["free_talk"] == [(HOSTILE, steered)]
    app.slider[0].set_value(0.0).run()
    button(app, "Replay").click().run()
    assert app.session_state["free_talk"] == [(HOSTILE, dict.fromkeys(steered, steered["plain"]))]


def test_a_visitor_neither_sees_nor_makes_the_hosts_concepts(worker, monkeypatch):
    fit(Client(worker))
    host(monkeypatch, worker.spec, public=True)
    app = visit("concepts")
    assert ("no concepts yet" in text_of(app.info), list(app.text_area)) == (True, [])
