import json
import threading

import numpy as np
import pytest
import safetensors.numpy

from tests.concepts.test_concepts import PAIRS, fit
from tests.conftest import host
from tests.ui.negotiation import HOSTILE
from tests.ui.pages import button, html_of, made_link, said_by, text_of, visit
from tomviz.concepts import collection
from tomviz.concepts import run as fitting
from tomviz.concepts.result import Concept
from tomviz.concepts.run import ConceptRequest
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.ui import jobs, library, models

pytestmark = pytest.mark.usefixtures("only_the_tiny_model")


def as_typed(pairs):
    return "positive | negative\n" + "\n".join(" | ".join(pair) for pair in pairs)


def fitted(app):
    for thread in jobs._threads.values():
        thread.join()
    return app.run()


def own_concepts():
    return library.ranked(Concept, models.served_model().name)


def test_a_shipped_concepts_report_needs_no_model():
    app = visit("concepts")
    assert "a random direction on 8 test pairs" in said_by(app)
    assert len(app.get("plotly_chart")) == 3


def test_typed_pairs_become_a_concept_that_colours_text_and_can_be_deleted(tiny):
    app = visit("concepts")
    typed = as_typed(PAIRS[:8])
    app.text_area(key="pairs_text").set_value("\n".join(typed.splitlines()[:4]))
    assert "Give at least 6" in text_of(button(app, "Fit it").click().run().error)
    app.text_area(key="pairs_text").set_value(typed)
    assert "only 8 pairs" in text_of(fitted(button(app, "Fit it").click().run()).warning)
    app.text_area[-1].set_value(HOSTILE).run()
    assert ("tv-scored" in html_of(app), "<img" in html_of(app)) == (True, False)
    assert "no concepts yet" in text_of(button(app, "Delete “my concept”").click().run().info)
    assert text_of(app.toast) == "Deleted “my concept”."


@pytest.mark.parametrize(("answer", "count"), [("the typed pairs", 8), ("the file old.json", 12)])
def test_typed_pairs_beside_a_file_bring_a_question(tiny, answer, count):
    app = visit("concepts")
    app.file_uploader(key="pairs_file").set_value(("old.json", json.dumps(PAIRS).encode(), ""))
    app.text_area(key="pairs_text").set_value(as_typed(PAIRS[:8]))
    assert "Which do you mean?" in text_of(button(app, "Fit it").click().run().info)
    assert ConceptRequest.unfinished() == own_concepts() == []
    fitted(button(app, f"Fit {answer}").click().run())
    assert [len(one.pairs) for one in own_concepts()] == [count]


def test_a_fit_goes_on_while_another_concept_is_picked_and_after_a_reload(
    tiny, worker, monkeypatch
):
    first, is_let_go = collection.renamed(fit(Client(worker)), "first"), threading.Event()
    splits = fitting._splits
    monkeypatch.setattr(fitting, "_splits", lambda count: is_let_go.wait() and splits(count))
    app = visit("concepts")
    app.text_area(key="pairs_text").set_value(as_typed(PAIRS[:8]))
    button(app, "Fit it").click().run()
    reloaded = visit("concepts", **app.query_params)
    other = visit("concepts", concept=first.id)
    assert all(button(one, "Cancel") for one in (reloaded, other))
    is_let_go.set()
    shown = [fitted(one).selectbox(key="choice_concept").value for one in (reloaded, other)]
    assert shown == [one.id for one in own_concepts()]


def test_a_vector_is_imported_at_the_scale_that_is_given(tiny):
    app = visit("concepts")
    content = safetensors.numpy.save({"1": np.ones(32)})
    app.file_uploader(key="vector_file").set_value(("theirs.safetensors", content, ""))
    app.number_input(key="vector_scale").set_value(40)
    assert "--scale 40" in text_of(button(app, "Import it").click().run().caption)
    assert own_concepts()[0].direction[1].tolist() == [40] * 32


def test_a_shipped_concept_stays_public_when_it_is_renamed(monkeypatch):
    warm = collection.renamed(
        collection.find_concept("warm", DEFAULT_MODEL, library.results()), "kind"
    )
    assert not [own for own in visit("concepts", concept=warm.id).button if "Delete" in own.label]
    host(monkeypatch, ModelSpec(), public=True)
    assert "kind" in visit("concepts").selectbox(key="choice_concept").options


def test_a_concept_is_a_dial_and_a_gauge_in_a_free_conversation(tiny, worker):
    concept = collection.renamed(fit(Client(worker)), "<img src=x>")
    app = visit("chat", talk="free", concepts=f"{concept.id}:2")
    app.chat_input[0].set_value(HOSTILE).run()
    ((_, steered),) = app.session_state["free_talk"]
    assert steered["steered"] != steered["plain"]
    assert ("src=x&gt;: steered" in html_of(app), "<img" in html_of(app)) == (True, False)
    assert visit("chat", **made_link(app, "free_turns")).session_state["free_talk"] == [
        (HOSTILE, steered)
    ]
    app.slider[0].set_value(0.0).run()
    button(app, "Replay").click().run()
    assert app.session_state["free_talk"] == [(HOSTILE, dict.fromkeys(steered, steered["plain"]))]


def test_a_visitor_neither_sees_nor_makes_the_hosts_concepts(worker, monkeypatch):
    fit(Client(worker))
    host(monkeypatch, worker.spec, public=True)
    app = visit("concepts")
    assert ("no concepts yet" in text_of(app.info), list(app.text_area)) == (True, [])
