# ruff: noqa: F811
"""A scenario from outside the package, with four items in unequal numbers."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.cli.commands import assert_refused
from tests.ui.negotiation import only_the_tiny_model, tiny  # noqa: F401
from tests.ui.pages import button, html_of, said_by, text_of, visit
from tomviz.errors import MissingError
from tomviz.negotiation.dialogues.builtin import examples_of
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import Trainable, TrainRequest, folder_for, train
from tomviz.negotiation.probes.reader import read_states
from tomviz.negotiation.probes.result import Probes
from tomviz.negotiation.scenarios.scenario import SCENARIOS
from tomviz.store.catalogue import all_results

ITEMS = ["chair", "lamp", "plant", "rug"]
TALK = "Ana: I really need the lamp.\nBo: I really need the rug.\n"


@pytest.fixture
def flatshare(plugin):
    plugin("flatshare")
    return SCENARIOS["flatshare"]


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talk.txt").write_text(TALK)
    return tmp_path / "talk.txt"


def test_a_transcript_is_recognised_and_read_once_its_probes_are_trained(
    flatshare, trained, tomviz, model, talk
):
    status, _, refusal = tomviz("read", talk, *model)
    assert (status, "on the flatshare scenario" in refusal) == (2, True)
    assert tomviz(*shlex.split(refusal.split("`")[1])[1:])[0] == 0

    def speakers(*options):
        return json.loads(tomviz("read", talk, *model, *options, "--json")[1])["speakers"]

    ana, bo = speakers().values()
    assert sorted(ana["desire"]) == ITEMS
    assert (ana["desire_revealed"], bo["desire"][0]) == (["lamp", None, None, None], "rug")
    assert "describe-need" in ana["intents"]
    assert "water" in speakers("--scenario", "campsite")["Ana"]["desire"]
    talk.write_text("Ana: Hello.\nBo: Hello.\n")
    assert sorted(speakers("--scenario", "flatshare")["Ana"]["desire"]) == ITEMS


def test_its_decoder_is_asked_about_its_own_examples(flatshare, trained, tomviz, model, talk):
    read = ("read", talk, *model, "--method", "latentqa", "--ask", "What does Bo need?", "--json")
    assert "train decoder" in tomviz(*read)[2]
    train(
        TrainRequest(Trainable.DECODER, trained.worker.spec, steps=6, scenario=flatshare),
        trained.worker,
    )
    assert list(json.loads(tomviz(*read)[1])["answers"]) == ["own", "other", "none"]


def test_probes_are_never_used_for_another_scenario(flatshare, trained):
    request = TrainRequest(Trainable.PROBES, trained.worker.spec, scenario=flatshare)
    own, model = train(request, trained.worker), trained.client.ready.model
    artifacts = all_results()
    assert find_trained(Probes, model, artifacts, scenario=flatshare).id == own.id
    assert find_trained(Probes, model, artifacts).id == trained.reader.id
    with pytest.raises(MissingError, match="--scenario flatshare"):
        read_states(trained.client, trained.reader, examples_of(flatshare)[0])

    reworded = replace(flatshare, heading="Two friends share out what they own.")
    assert folder_for(replace(request, scenario=reworded), model) != own.folder
    with pytest.raises(MissingError, match="--scenario flatshare"):
        find_trained(Probes, model, artifacts, scenario=reworded)


def test_without_the_plugin_its_probes_are_not_called_damaged(flatshare, camp):
    train(TrainRequest(Trainable.PROBES, camp.worker.spec, scenario=flatshare), camp.worker)
    command = [sys.executable, "-m", "tomviz", "results"]
    listed = subprocess.run(command, env=os.environ | {"TOMVIZ_PLUGINS": ""}, capture_output=True)
    assert b"scenario 'flatshare'. Add its file to TOMVIZ_PLUGINS" in listed.stdout + listed.stderr


def test_what_it_has_no_use_for_is_refused(flatshare, tomviz, monkeypatch):
    arguments = ["train", "prices", "--scenario", "flatshare"]
    assert_refused(tomviz, arguments, "Choose from reader, agent", monkeypatch)


def test_its_examples_and_a_pasted_transcript_are_read_on_the_page(flatshare, tiny, camp):
    app = visit("negotiations", negotiations="flatshare")
    assert "Flatshare examples" in app.main.selectbox[1].options
    assert "I really need the chair." in html_of(app)
    assert "--scenario flatshare" in text_of(app.error)

    train(TrainRequest(Trainable.PROBES, camp.worker.spec, scenario=flatshare), camp.worker)
    assert "Ida wants chair most" in said_by(app.run())
    assert "(trained on)" in app.main.selectbox[2].options[0]
    assert ("🪑 chair" in html_of(app), "water" in html_of(app)) == (True, False)

    app = visit("negotiations", negotiations="own")
    app.text_area[0].set_value(TALK)
    assert "Bo wants rug most" in said_by(button(app, "Read it").click().run())
    app.selectbox(key="scenario_choice").set_value("campsite").run()
    assert "💧 water" in html_of(app)
