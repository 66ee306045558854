"""Concepts as dials and gauges in a chat."""

from collections.abc import Mapping
from functools import lru_cache
from html import escape

import streamlit as st

from tomviz.concepts import activations
from tomviz.concepts.result import Concept
from tomviz.core import style
from tomviz.engine.client import Client
from tomviz.engine.supervisor import Worker
from tomviz.store.migrations import successor
from tomviz.ui import library, selection, view
from tomviz.ui.cards import bar
from tomviz.ui.text import literal

_STRENGTHS = {f"{quarter / 4:g}": quarter / 4 for quarter in range(-8, 9)}


def current() -> dict[Concept, float]:
    """Those that are on show, even at strength 0. A link has them as `id:strength,…`."""
    known = library.ranked(Concept, selection.stock_model().name)
    named = (one.partition(":")[::2] for one in view.text("concepts").split(","))
    linked = {successor(name, [one.id for one in known]): own for name, own in named}
    return {one: _STRENGTHS.get(linked[one.id], 1.0) for one in known if one.id in linked}


def remember(strengths: Mapping[str, float]) -> None:
    view.remember(concepts=",".join(f"{name}:{own:g}" for name, own in strengths.items()))


def show() -> None:
    def keep() -> None:
        chosen = st.session_state["concepts_on"]
        remember({name: st.session_state.get(f"dial_{name}", 1.0) for name in chosen})

    now = current()
    known = {one.id: one for one in library.ranked(Concept, selection.stock_model().name)}
    if not known:
        return
    names = view.labels(known, lambda one: one.manifest.name)
    st.session_state["concepts_on"] = [one.id for one in now]
    st.multiselect(
        "Concepts", names, format_func=names.__getitem__, key="concepts_on", on_change=keep
    )
    for one, strength in now.items():
        st.session_state[key := f"dial_{one.id}"] = strength
        st.slider(literal(names[one.id]), -2.0, 2.0, step=0.25, key=key, on_change=keep)


def gauges(worker: Worker, texts: Mapping[str, str]) -> None:
    """How much of each concept that is on show its probe reads in each of the texts."""
    for concept in (one for one in current() if one.manifest.fitting):
        scores = {who: _score(worker, concept, text) for who, text in texts.items() if text}
        titles = (escape(f"{concept.manifest.name}: {who}") for who in scores)
        st.html("".join(map(bar, titles, scores.values(), [style.MAIN] * len(scores))))


@lru_cache(maxsize=256)
def _score(worker: Worker, concept: Concept, text: str) -> float:
    return activations.score(Client(worker), concept, text)
