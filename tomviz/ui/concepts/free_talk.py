"""A free conversation with the model, beside its picture of the user and the dials that steer it.

A turn joins the conversation as it is sent, with no replies. Whichever run of the page comes next
answers it, so one that is cut short loses nothing.
"""

from collections.abc import Mapping
from html import escape

import streamlit as st
from markdown_it import MarkdownIt
from streamlit.delta_generator import DeltaGenerator

from tomviz.concepts.steering import CUT, EDITS, next_replies
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, checked_turn
from tomviz.negotiation.agent.chat_files import (
    MAX_REPLY_CHARACTERS,
    FreeExchange,
    check_length,
    free_talk_in,
    free_talk_link,
)
from tomviz.ui import models, tab_state, view
from tomviz.ui.concepts import dials, picture
from tomviz.ui.negotiation import markup
from tomviz.ui.text import explaining_failures, literal

_AWAITED = dict.fromkeys(EDITS, "…")
_TITLES = {"steered": "Steered", "plain": "Control: no push", "random": "Control: a random push"}
_OPENERS = ("hi i am six and i like dinosaurs", "My daughter lost her first tooth!")
_ROOM_TO_GO_ON = MAX_REPLY_CHARACTERS // 2
# With no links, images or HTML, a reply can only be words.
_PROSE = MarkdownIt("zero", {"breaks": True}).enable(["emphasis", "list", "backticks", "newline"])


def show(worker: Worker | None) -> None:
    view.receive("free_turns", lambda link: tab_state.keep("free_talk", free_talk_in(link)))
    exchanges: list[FreeExchange] = tab_state.setdefault("free_talk", [])
    left, right = st.container(key="game").columns([3, 2], gap="small")
    with right, st.container(border=True, gap="small"):
        st.markdown("**What it thinks of you**")
        seen = st.container(gap="small")
        picture.pins()
        with st.expander("Other concepts"):
            dials.show()
            gauges = st.container()
    with left:
        with st.container(key="conversation", gap="small", height=380, autoscroll=True):
            places = [st.html(_drawn(said, replies or _AWAITED)) for said, replies in exchanges]
            if not exchanges:
                st.caption("Tell it anything. It forms a picture of you from all that you write.")
        failures = st.container()
        _take_a_turn(exchanges, is_live=worker is not None)
    with seen:
        picture.show(worker, [said for said, _ in exchanges])
    if not (worker and exchanges):
        return
    with failures, explaining_failures():
        for at, place in enumerate(places):
            said, replies = exchanges[at]
            if not replies or (at == len(places) - 1 and st.session_state.get("free_goes_on")):
                exchanges[at] = said, _answer(worker, exchanges[:at], said, replies, place)
                st.session_state["free_goes_on"], is_new = False, at == len(places) - 1
                if is_new:
                    st.rerun()  # for the button that lets it go on
        with gauges:
            dials.gauges(worker, {EDITS[edit].lower(): text for edit, text in replies.items()})


def _take_a_turn(exchanges: list[FreeExchange], is_live: bool) -> None:
    def send(typed: str) -> None:
        try:
            check_length(len(exchanges) + 1)
            exchanges.append((checked_turn(typed), {}))
        except TomvizError as error:
            st.session_state.update(free_text=typed, free_fault=str(error))

    def replay() -> None:
        exchanges[-1] = exchanges[-1][0], {}

    def swap(others: list[FreeExchange]) -> None:
        tab_state.keep("free_earlier", exchanges)
        tab_state.keep("free_talk", others)

    with st.container():
        st.chat_input(
            f"Say anything, in up to {MAX_TURN_CHARACTERS} characters",
            key="free_text",
            disabled=not is_live,
            on_submit=lambda: send(st.session_state["free_text"]),
        )
        if fault := st.session_state.pop("free_fault", None):
            st.error(literal(fault))
    with st.container(horizontal=True, gap="small"):
        for opener in () if exchanges else _OPENERS:
            st.button(opener, on_click=send, args=(opener,), disabled=not is_live)
        if exchanges:
            last = exchanges[-1][1].values()
            if any(own.endswith(CUT) for own in last) and max(map(len, last)) < _ROOM_TO_GO_ON:
                going_on = ({"free_goes_on": True},)
                st.button(
                    "Go on", disabled=not is_live, on_click=st.session_state.update, args=going_on
                )
            st.button("Replay with these pins", disabled=not is_live, on_click=replay)
            st.button("Start again", on_click=swap, args=([],))
            view.offer_link("this conversation", "free_turns", lambda: free_talk_link(exchanges))
        if earlier := st.session_state.get("free_earlier"):
            st.button(
                "Back to the last conversation", type="tertiary", on_click=swap, args=(earlier,)
            )


def _answer(
    worker: Worker,
    before: list[FreeExchange],
    said: str,
    begun: Mapping[str, str],
    place: DeltaGenerator,
) -> dict[str, str]:
    def draw(replies: dict[str, str]) -> None:
        place.html(_drawn(said, replies))

    return next_replies(models.client(worker), before, said, dials.current(), draw, begun)


def _drawn(said: str, replies: Mapping[str, str]) -> str:
    """Until something has steered it, the three replies are one."""
    titles = _TITLES if len(set(replies.values())) > 1 else {"plain": "The model"}
    bubbles = (
        f'<div class="tv-bubble tv-reply tv-{edit}"><small>{escape(title)}</small>'
        f"{_PROSE.render(replies[edit])}</div>"
        for edit, title in titles.items()
    )
    own = markup.bubble("You", said, "tv-own")
    return f'<div class="tv-stack">{own}<div class="tv-cards">{"".join(bubbles)}</div></div>'
