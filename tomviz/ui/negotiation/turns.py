"""The user's moves in a chat: saying a turn, correcting how it was taken, and playing it again."""

from dataclasses import replace

import streamlit as st

from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.acts import Act, Kind
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, Negotiation, checked_turn
from tomviz.negotiation.agent.exchanges import Talk
from tomviz.ui.negotiation import controls, deal
from tomviz.ui.negotiation.table import Table, Underway


def take(table: Table, model: ModelSpec, idle: bool) -> None:
    chat, busy = table.chat, table.underway is not None
    if table.unsent is not None:
        st.session_state["turn_text"], table.unsent = table.unsent, None
    with st.container(horizontal=True, gap="small"):
        if chat.awaits_a_yes and not busy:
            for answer in ("Yes", "No"):
                st.button(answer, on_click=_say, args=(table, model, answer), disabled=not idle)
    with st.container():
        st.chat_input(
            f"Haggle, in up to {MAX_TURN_CHARACTERS} characters",
            key="turn_text",
            disabled=not idle,
            submit_mode="disable",
            on_submit=lambda: _say(table, model, st.session_state["turn_text"]),
        )
    with st.container(horizontal=True, gap="small"):
        if not (chat.exchanges or busy):
            for opener in chat.scenario.openers:
                st.button(opener, on_click=_say, args=(table, model, opener), disabled=not idle)
        else:
            _show_second_tries(table, model, idle)
        if table.previous:
            st.button(
                "Back to the last game", type="tertiary", disabled=busy, on_click=table.go_back
            )


def _show_second_tries(table: Table, model: ModelSpec, idle: bool) -> None:
    chat, busy = table.chat, table.underway is not None
    for label, icon, retry, tip in (
        ("Replay", "tune", False, "The same turn and seed, with the dials as they are now."),
        ("Retry", "refresh", True, "The same turn, with a new seed."),
    ):
        st.button(
            label,
            icon=f":material/{icon}:",
            help=tip,
            disabled=not (idle and chat.last_talk),
            on_click=_replay,
            args=(table, model, retry),
        )
    st.button("Undo", icon=":material/undo:", disabled=busy, on_click=table.undo, args=(chat,))
    st.button("New game", disabled=busy, on_click=table.restart)


def offer_correction(table: Table, model: ModelSpec, talk: Talk, idle: bool) -> None:
    """The turn is answered again, as what the user says that it meant."""

    def meant(label: str, act: Act) -> None:
        arguments = (table, model, False, act)
        st.button(label, disabled=not idle, on_click=_replay, args=arguments)

    before, heard = table.chat.undone(), talk.heard or Act(Kind.CHAT)
    with (
        st.container(horizontal=True, horizontal_alignment="right"),
        st.popover("Not what I meant", type="tertiary"),
    ):
        with st.container(horizontal=True):
            for label, kind in _meanings(before).items():
                meant(label, replace(heard, kind=kind, takes=None, sure=True, rude=False))
            for item in before.scenario.items:
                meant(f"I need {item}", Act(Kind.TELL, needs=(item,)))
        meant("I offered this", Act(Kind.OFFER, deal.pick_share(before, "meant").counts))


def _meanings(chat: Negotiation) -> dict[str, Kind]:
    answers = {"I accepted": Kind.ACCEPT, "I refused": Kind.REFUSE} if chat.offers else {}
    return answers | {"I made no offer": Kind.CHAT}


def _say(table: Table, model: ModelSpec, typed: str) -> None:
    chat, now = table.chat, controls.current(table.chat.scenario)
    try:
        said = checked_turn(typed)
    except TomvizError as error:
        table.failure, table.unsent = str(error), typed
    else:
        underway = Underway(chat, said, chat.hears(said), now.steerer)
        table.play(
            model, underway, lambda agent, watch: agent.answer(chat, said, now, watch), typed
        )


def _replay(table: Table, model: ModelSpec, retry: bool, meant: Act | None = None) -> None:
    chat, now = table.chat, controls.current(table.chat.scenario)
    if talk := chat.last_talk:
        heard = meant or chat.heard_in(talk)
        underway = Underway(chat.undone(), talk.said, heard, now.steerer)
        table.play(
            model, underway, lambda agent, watch: agent.replay(chat, now, watch, retry, heard)
        )
