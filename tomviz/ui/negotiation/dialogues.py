"""Choosing a dialogue, a turn in it, and whose view to take.

The user's own transcripts stay with the tab, and out of any link.
"""

from textwrap import shorten

import pandas as pd
import streamlit as st

from tomviz.data.downloads import MissingDatasetError
from tomviz.data.files import MAX_CORPUS_BYTES
from tomviz.engine.protocol import ModelSpec, Priority
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.dialogues.sources import load_dialogues, sources
from tomviz.negotiation.dialogues.transcripts import (
    MAX_CHARACTERS,
    MAX_TURNS,
    in_scenario,
    parse_transcript_file,
)
from tomviz.negotiation.probes.reader import read_all
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.scenario import SCENARIOS
from tomviz.ui import datasets, files, library, models, tab_state, view
from tomviz.ui.hosting import is_public
from tomviz.ui.templates import transcript_template
from tomviz.ui.text import literal

OWN = "own"
_EXAMPLE = "Ana: {}\nBo: {}".format(*DEFAULT_SCENARIO.openers)


def pick_source() -> str:
    titles = {**sources(), OWN: "Your own"}
    return view.choose(
        st.selectbox, "Negotiations", "negotiations", titles, "builtin", titles.__getitem__
    )


def pick_dialogue(source: str, model: str) -> Dialogue | None:
    """None when there is none to show yet, after saying what to do about that."""
    try:
        found = _own_dialogues() if source == OWN else load_dialogues(source)
    except MissingDatasetError:
        datasets.offer(source, "The built-in negotiations work without it.")
        return None
    if len(found) <= 1:
        return next(iter(found), None)
    trained_on = library.trained_on(model, {dialogue.scenario for dialogue in found})
    ordered = sorted(found, key=lambda d: (d.id in trained_on, d.split is not Split.TEST))
    # The id of a user's dialogue is in their own words, so the address has its place instead.
    named = {str(at) if source == OWN else d.id: d for at, d in enumerate(ordered, 1)}

    def describe(name: str) -> str:
        dialogue = named[name]
        seen = " (trained on)" if dialogue.id in trained_on else ""
        return f"{dialogue.id}{seen}: {shorten(dialogue.turns[0].text, 80, placeholder='…')}"

    return named[
        view.choose(st.selectbox, "Dialogue", "dialogue", named, next(iter(named)), describe)
    ]


def pick_view(dialogue: Dialogue) -> int | None:
    def describe(side: int | None) -> str:
        return "An onlooker" if side is None else literal(dialogue.speakers[side])

    return view.choose(
        st.radio, "Tell it as", "seen_by", (None, 0, 1), None, describe, horizontal=True
    )


def pick_turn(dialogue: Dialogue, source: str) -> int:
    """How many turns have been spoken."""
    turns = range(1, len(dialogue.turns) + 1)
    if len(turns) == 1:
        return 1
    first = len(turns) if source == OWN else min(4, len(turns))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        turn = view.choose(st.select_slider, "Turn", "turn", turns, first)
        for label, step in (("Back", -1), ("Next", 1)):
            st.button(
                label,
                on_click=view.remember,
                kwargs={"turn": turn + step},
                disabled=turn + step not in turns,
            )
    return turn


def _own_dialogues() -> tuple[Dialogue, ...]:
    """None while the latest text or file stands refused, since they could pass for its reading."""
    if st.session_state.get("paste_fault") or files.fault_of("transcript_file"):
        return ()
    scenario = SCENARIOS.get(st.session_state.get("own_scenario") or "")
    return in_scenario(st.session_state.get("own_dialogues", ()), scenario)


def is_scenario_chosen() -> bool:
    return bool(st.session_state.get("own_scenario"))


def ask_for_some() -> None:
    left, right = st.columns(2, gap="large")
    with left, st.form("paste", border=False):
        text = st.text_area(
            "Paste a transcript",
            st.session_state.get("pasted", ""),
            key="transcript_text",
            placeholder=_EXAMPLE,
            help=f"`Name: text` lines, a table or a JSON list of messages, up to {MAX_TURNS} turns "
            f"and {MAX_CHARACTERS:,} characters. A haggle over a price is read for prices.",
        )
        if st.form_submit_button("Read it", type="primary"):
            tab_state.keep("pasted", text, len(text))
            try:
                _take(text.encode())
            except TomvizError as error:
                tab_state.keep("paste_fault", str(error))
        if fault := st.session_state.get("paste_fault"):
            st.error(literal(fault))
    with right:
        files.upload(
            "Or upload a table, JSON, text, a WhatsApp export or a published corpus",
            "transcript_file",
            lambda _, content: _take(content),
            MAX_CORPUS_BYTES,
        )
        files.templates("transcripts", transcript_template)
        st.session_state["scenario_choice"] = st.session_state.get("own_scenario")
        st.selectbox(
            "Scenario",
            list(SCENARIOS),
            None,
            str.capitalize,
            key="scenario_choice",
            placeholder="Recognise it from the text",
            on_change=_choose_scenario,
        )


def read_them_all(model: ModelSpec) -> None:
    found = _own_dialogues()
    if len(found) < 2 or is_public() or not (worker := models.ready(model)):
        return
    if st.button(f"Read all {len(found)} dialogues"):
        with st.spinner("Reading every dialogue", show_time=True):
            client = models.client(worker, Priority.BACKGROUND)
            st.session_state["own_readings"] = model, read_all(client, found, library.results())
    match st.session_state.get("own_readings"):
        case read_by, pd.DataFrame() as rows if read_by == model:
            files.table(rows, "all-readings", hide_index=True)


def _choose_scenario() -> None:
    tab_state.keep("own_scenario", st.session_state["scenario_choice"])
    st.session_state["own_readings"] = None


def _take(content: bytes) -> None:
    tab_state.keep("own_dialogues", parse_transcript_file(content), len(content))
    tab_state.keep("paste_fault", None)
    st.session_state["own_readings"] = None
    st.session_state.pop("transcript_file_fault", None)
    view.remember(dialogue="", turn="")
