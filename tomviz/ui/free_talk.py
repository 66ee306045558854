"""A free conversation with the model, steered by concepts, beside both controls.

A turn joins the conversation as it is sent, with no replies. Whichever run of the page comes next
answers it, so one that is cut short loses nothing.
"""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tomviz.concepts.steering import EDITS, next_replies
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, checked_turn
from tomviz.negotiation.agent.chat_files import (
    FreeExchange,
    check_length,
    free_talk_in,
    free_talk_link,
)
from tomviz.ui import concept_dials, confirmation, models, tab_state, view
from tomviz.ui.negotiation import markup
from tomviz.ui.text import explaining_failures, literal

_AWAITED = dict.fromkeys(EDITS, "…")


def show(worker: Worker | None) -> None:
    view.receive("free_turns", lambda link: tab_state.keep("free_talk", free_talk_in(link)))
    exchanges: list[FreeExchange] = tab_state.setdefault("free_talk", [])
    left, right = st.columns([5, 2], gap="large")
    with right, st.container(border=True):
        concept_dials.show()
        gauges = st.container()
    with left:
        with st.container(key="conversation", gap="small"):
            places = [st.html(_drawn(said, replies or _AWAITED)) for said, replies in exchanges]
        failures = st.container()
        _take_a_turn(exchanges, is_live=worker is not None)
    if not (worker and exchanges):
        return
    with failures, explaining_failures():
        for at, place in enumerate(places):
            said, replies = exchanges[at]
            if not replies:
                replies = _answer(worker, exchanges[:at], said, place)
                exchanges[at] = said, replies
        named = {EDITS[edit].lower(): text for edit, text in replies.items()}
        with gauges:
            concept_dials.gauges(worker, {"you": said, **named})


def _take_a_turn(exchanges: list[FreeExchange], is_live: bool) -> None:
    def send() -> None:
        typed = st.session_state["free_text"]
        try:
            check_length(len(exchanges) + 1)
            exchanges.append((checked_turn(typed), {}))
        except TomvizError as error:
            st.session_state.update(free_text=typed, free_fault=str(error))

    def replay() -> None:
        exchanges[-1] = exchanges[-1][0], {}

    with st.container():
        hint = f"Say anything, in up to {MAX_TURN_CHARACTERS} characters"
        st.chat_input(hint, key="free_text", disabled=not is_live, on_submit=send)
        if fault := st.session_state.pop("free_fault", None):
            st.error(literal(fault))
    if exchanges:
        with st.container(horizontal=True, gap="small"):
            st.button("Replay", icon=":material/tune:", disabled=not is_live, on_click=replay)
            clear = partial(tab_state.keep, "free_talk", [])
            confirmation.ask(
                "Start again", "Delete this conversation", "free_clear", clear, "Deleted."
            )
            view.offer_link("this conversation", "free_turns", lambda: free_talk_link(exchanges))
        st.caption("Each of the three goes on from its own earlier replies.")


def _answer(
    worker: Worker, before: list[FreeExchange], said: str, place: DeltaGenerator
) -> dict[str, str]:
    def draw(replies: dict[str, str]) -> dict[str, str]:
        place.html(_drawn(said, replies))
        return replies

    return draw(next_replies(models.client(worker), before, said, concept_dials.current(), draw))


def _drawn(said: str, replies: dict[str, str]) -> str:
    bubbles = (markup.bubble(EDITS[e], t, f"tv-reply tv-{e}") for e, t in replies.items())
    own = markup.bubble("You", said, "tv-own")
    return f'<div class="tv-stack">{own}<div class="tv-cards">{"".join(bubbles)}</div></div>'
