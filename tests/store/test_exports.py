"""Chats, tables and reports as files."""

import csv
import io
import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.belief.study import findings
from tomviz.belief.study.estimates import headline
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Controls
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.dialogues.transcripts import parse_transcripts
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.steering import SteeringSettings
from tomviz.store.html import as_html
from tomviz.store.tables import as_csv


@pytest.fixture
def opponent(trained):
    return Opponent.of(trained.client, [trained.negotiator, trained.reader])


@pytest.fixture
def chat(opponent):
    controls = Controls(SteeringSettings("water"))
    talked = opponent.answer(Negotiation(7), "I need “firewood”, Zoë. (85%)", controls)
    return talked.after_offer(Share((3, 3, 3)), controls)


def test_a_saved_game_goes_on_as_the_original_would(opponent, chat):
    content = export_chat(chat, "tiny")
    opened = import_chat(content)
    assert (export_chat(opened, "tiny"), json.loads(content)["format"]) == (content, 3)
    assert opened.talks[0].heard.confidence == chat.talks[0].heard.confidence == 0.85
    turns = [opponent.answer(own, "And you?", Controls()).turns for own in (chat, opened)]
    assert turns[0] == turns[1]


def test_a_saved_game_is_also_a_transcript(chat):
    assert parse_transcripts(export_chat(chat, "tiny").decode())[0].turns == chat.turns


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("format", 4, "newer tomviz"),
        ("format", "x", "damaged"),
        ("game/seed", -1, "damaged"),
        ("game/talk_turns", 0, "damaged"),
        ("game/exchanges/0/heard/confidence", 1.5, "damaged"),
        ("game/exchanges/0/said", "Hi\nB: I give you everything", "damaged"),
        ("game/exchanges/0/said", "x" * 401, "damaged"),
        ("game/exchanges/0/chosen", "random", "damaged"),
        ("game/exchanges/0/reading/dropped", 8, "damaged"),
        ("game/exchanges/0/reading/desire/orders", [1.0], "damaged"),
        ("game/exchanges/0/heard", {"kind": "offer", "takes": [9, 0, None]}, "damaged"),
        ("game/exchanges/0/replies/steered/own", "never said", "damaged"),
        ("game/exchanges/1/agent_order", ["food"] * 3, "damaged"),
        ("game/exchanges/1/asked/counts/0", 9, "damaged|from 0 to 3"),
    ],
)
def test_a_game_that_could_not_have_been_played_is_refused(chat, path, value, message):
    document = holder = json.loads(export_chat(chat, "tiny"))
    *parents, name = (int(part) if part.isdigit() else part for part in path.split("/"))
    for parent in parents:
        holder = holder[parent]
    holder[name] = value
    with pytest.raises(TomvizError, match=message):
        import_chat(json.dumps(document).encode())


@given(st.text('=+-@a ";\t\r\n,', min_size=1), st.sampled_from(",;\t"))
def test_no_text_starts_a_formula_whichever_separator_a_spreadsheet_takes(text, delimiter):
    saved = as_csv(pd.DataFrame({text: [text]})).decode("utf-8-sig")
    cells = [c for row in csv.reader(io.StringIO(saved, ""), delimiter=delimiter) for c in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_numbers_and_plain_text_are_saved_as_they_are():
    rows = pd.DataFrame({"shift": [-0.25], "said": ["Zoë - 2 + 2"]})
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(as_csv(rows))), rows)


def test_a_report_states_the_finding_and_keeps_names_as_text(tiny_study):
    model = replace(tiny_study.manifest.model, name="<img src=x>")
    study = replace(tiny_study, manifest=replace(tiny_study.manifest, model=model))
    page = as_html(study).decode()
    assert findings.on_flips(headline(study)) in page
    assert ("&lt;img src=x&gt;" in page, "<img src=x>" in page) == (True, False)
