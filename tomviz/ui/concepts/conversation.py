"""A free conversation with the model, steered by concepts, beside both controls."""

from collections.abc import Iterable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tomviz.agent.chat import MAX_TURN_CHARACTERS, checked_turn
from tomviz.concepts import speaking
from tomviz.reports.chat_links import FreeExchange, free_talk_in, free_talk_link
from tomviz.runtime.supervisor import Worker
from tomviz.ui import models, view
from tomviz.ui.concepts import dials
from tomviz.ui.negotiation import markup
from tomviz.ui.text import explaining_failures

_REMEMBERED = 6  # exchanges


def show(worker: Worker | None) -> None:
    exchanges = _own_talk()
    left, right = st.columns([5, 2], gap="large")
    with right, st.container(border=True):
        dials.show()
        gauges = st.container()
    with left:
        past, coming = st.container(key="conversation", gap="small"), st.empty()
        with st.container():
            hint = f"Say anything, in up to {MAX_TURN_CHARACTERS} characters"
            said = st.chat_input(hint, key="free_text", disabled=not worker)
        with st.container(horizontal=True, gap="small"):
            is_replayed = st.button("Replay", icon=":material/tune:", disabled=not worker)
            st.button("Start again", on_click=exchanges.clear)
        if is_replayed and exchanges:
            said = exchanges[-1][0]
        before = exchanges[: -1 if is_replayed else None]
        for at, one in enumerate(before, 1):
            past.html(_drawn(*one, with_controls=at == len(before) and not said))
        if said and worker:
            with explaining_failures():
                exchanges[:] = [*before, _answer(worker, before, checked_turn(said), coming)]
        view.remember_turns("free_turns", free_talk_link(exchanges) if exchanges else "")
    if worker and exchanges:
        said, replies = exchanges[-1]
        named = {speaking.EDITS[edit].lower(): text for edit, text in replies.items()}
        with gauges:
            dials.gauges(worker, {"you": said, **named})


def _own_talk() -> list[FreeExchange]:
    if "free_talk" not in st.session_state:
        st.session_state["free_talk"] = []
        if link := view.text("free_turns"):
            with explaining_failures():
                st.session_state["free_talk"] = free_talk_in(link)
    return st.session_state["free_talk"]


def _answer(
    worker: Worker, before: list[FreeExchange], said: str, place: DeltaGenerator
) -> FreeExchange:
    def draw(texts: Iterable[str]) -> dict[str, str]:
        place.html(_drawn(said, replies := dict(zip(speaking.EDITS, texts, strict=True)), True))
        return replies

    client, recent = models.client(worker), before[-_REMEMBERED:]
    turns = [turn for own, replies in recent for turn in (own, replies["steered"] or "…")]
    steering = speaking.steering_for(client, dials.current())
    branches = speaking.branches_for((*turns, said), steering, len(before))
    draw(["…"] * len(branches))
    spoken = speaking.reply(client, list(branches.values()), watch=draw)
    return said, draw(one.text + " …" * (not one.ended) for one in spoken)


def _drawn(said: str, replies: dict[str, str], with_controls: bool) -> str:
    shown = replies if with_controls else {"steered": replies["steered"]}
    bubbles = (markup.bubble(speaking.EDITS[e], t, f"tv-reply tv-{e}") for e, t in shown.items())
    own = markup.bubble("You", said, "tv-own")
    return f'<div class="tv-stack">{own}<div class="tv-cards">{"".join(bubbles)}</div></div>'
