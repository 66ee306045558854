"""A steering method from outside the package works wherever the package's own do."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.conftest import answered, host
from tests.ui.negotiation import last_reply, only_the_tiny_model, say, settled  # noqa: F401
from tests.ui.pages import html_of, said_by, text_of, upload, visit
from tomviz.api._chat import open_chat
from tomviz.errors import TomvizError
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.verdicts import matches_in
from tomviz.negotiation.steering import METHODS, PLAIN, treatments
from tomviz.ui import library

LAST_ITEM, PRIMED, FILLED = " firewood\n", "(water water)\n", "(hmm hmm)\n"


@pytest.fixture(autouse=True)
def priming(plugin, decoded, monkeypatch):
    plugin("priming")
    host(monkeypatch, decoded.worker.spec)


def asides(request):
    return [branch.lines[-2] for branch in request.branches]


def test_the_commands_help_lists_it():
    command = [sys.executable, "-m", "tomviz", "chat", "--help"]
    assert "|priming]" in subprocess.check_output(command, text=True)


def test_the_command_steers_by_it_beside_its_control(tomviz, model, monkeypatch):
    sent = answered(monkeypatch, "generate")
    command = ("chat", "--say", "Hi", "--desire", "water", "--method", "priming", *model, "--json")
    replies = json.loads(tomviz(*command)[1])
    assert asides(sent[0])[1::2] == [PRIMED, FILLED]
    assert list(replies)[:4] == ["plain", "steered", "prompted", "random"]


def test_a_chat_from_python_is_saved_and_goes_on_in_the_page(decoded, monkeypatch, tmp_path):
    sent = answered(monkeypatch, "generate")
    chat = open_chat(decoded.worker, None, 0, None, "campsite", False)
    replies = chat.say("Hi", desire="water", method="priming")
    assert asides(sent[0]) == [LAST_ITEM, PRIMED, FILLED]
    chat.save(tmp_path / "chat.json")

    app = visit("chat", desire="water", autopilot="False", third="random")
    upload(app, "chat.json", (tmp_path / "chat.json").read_bytes())
    assert settled(app).turns[-1].text == replies["steered"]
    assert "Steered by priming at strength 1" in text_of(app.caption)
    assert "Filler, as a control" in html_of(app)

    app.button_group(key="choice_steerer").set_value("priming").run()
    say(app, "Well?")
    assert asides(last_reply(sent)) == [LAST_ITEM, PRIMED, FILLED]

    with monkeypatch.context() as patch:
        patch.delitem(METHODS._entries, "priming")  # as for someone without the plugin
        assert len(settled(app).talks) == 2
        assert "Steered by priming" in text_of(app.caption)


def test_it_is_judged_beside_its_control(tomviz, model):
    out = tomviz("judge", "--per-label", 1, *model)[1]
    assert "Priming against the plain agent" in out
    assert "Filler against the plain agent" in out
    (comparison,) = (c for c in library.every(Comparison) if "priming" in c.manifest.strengths)
    assert ("priming", "random") in matches_in(comparison.figures)
    strengths = comparison.replies.groupby("entrant")["strength"].max()
    assert strengths["priming"] == strengths["filler"] == comparison.manifest.strengths["priming"]

    app = visit("judge", match="priming-plain")
    assert "Embedding proxy: priming" in said_by(app)
    assert "<small>Priming</small>" in html_of(app)
    by_label = json.loads(app.get("plotly_chart")[1].proto.spec)["data"]
    assert [bars["name"].split()[0] for bars in by_label] == ["Priming", "Filler"]


def test_a_control_cannot_take_a_name_that_is_in_use(monkeypatch):
    method = METHODS["priming"]
    clashing = replace(method, control=replace(method.control, name=PLAIN.name))
    with monkeypatch.context() as patch, pytest.raises(TomvizError, match="called 'plain'"):
        patch.setitem(METHODS._entries, "priming", clashing)
        treatments()
