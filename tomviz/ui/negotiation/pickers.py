"""Choosing a dialogue, a turn in it, and whose view to take."""

from textwrap import shorten

import streamlit as st

from tomviz.data.downloads import MissingDatasetError
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.dialogues.sources import load_dialogues, sources
from tomviz.ui import datasets, library, view
from tomviz.ui.negotiation import own
from tomviz.ui.text import literal

OWN = "own"


def pick_source() -> str:
    titles = {**sources(), OWN: "Your own"}
    return view.choose(
        st.selectbox, "Negotiations", "negotiations", titles, "builtin", titles.__getitem__
    )


def pick_dialogue(source: str, model: str) -> Dialogue | None:
    """None when there is none to show yet, after saying what to do about that."""
    try:
        found = own.dialogues() if source == OWN else load_dialogues(source)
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
