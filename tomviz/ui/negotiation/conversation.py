"""The chat itself: what has been said, the replies side by side, and the user's next turn."""

from functools import partial
from pathlib import Path

import streamlit as st

from tomviz.agent.chat import MAX_TURN_CHARACTERS, Bid, Negotiation, Talk, checked_turn
from tomviz.agent.speech import Role
from tomviz.backends.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.reports.chats import export_chat, import_chat
from tomviz.steering.method import DEFAULT_METHOD, METHODS, phrase_of
from tomviz.ui import files
from tomviz.ui.negotiation import controls, markup
from tomviz.ui.negotiation.table import Table, Underway
from tomviz.ui.text import literal


def show(table: Table, model: ModelSpec, live: bool) -> None:
    underway = table.underway
    chat = underway.before if underway else table.chat
    with st.container(key="conversation", gap="small"):
        last = None if underway else chat.last_talk
        for exchange in chat.exchanges[: -1 if last else None]:
            _show_past(exchange)
        if underway:
            st.html(markup.bubble("You", underway.said, "tv-own"))
            _stream(table, underway.method)
        elif last:
            _show_replies(table, chat, last)
    if table.failure:
        st.error(literal(table.failure))
    if chat.ending:
        return
    if chat.reading and (dropped := chat.reading.dropped):
        st.info(
            literal(
                f"The chat has outgrown the agent's memory. It no longer sees the first {dropped} "
                f"turns, up to “{chat.turns[dropped - 1].text}”"
            )
        )
    _take_turn(table, model, idle=live and not underway)


def show_files(table: Table, model: ModelSpec) -> None:
    def open_saved(_name: str, content: bytes) -> None:
        if table.underway:
            raise TomvizError("Wait for the reply, and then open the file again.")
        table.change(table.chat, import_chat(content))

    saved = partial(export_chat, table.chat, Path(model.name).name)
    files.download("Save this game", saved, "chat.json", disabled=not table.chat.exchanges)
    files.upload("Open a saved game in its place", "chat_file", open_saved)


def _show_past(exchange: Talk | Bid) -> None:
    st.html(markup.bubble("You", exchange.said, "tv-own"))
    if isinstance(exchange, Bid):
        st.html(markup.bubble("Agent · decided by the game's rules", exchange.reply))
    else:
        st.html(
            markup.bubble(f"Agent · {exchange.chosen}", exchange.reply, f"tv-{exchange.chosen}")
        )


@st.fragment(run_every=0.3)
def _stream(table: Table, method: str) -> None:
    if not table.underway:
        st.rerun()
    if drafts := table.drafts:
        for column, (role, text) in zip(st.columns(len(drafts)), drafts.items(), strict=True):
            column.html(markup.bubble(_heading(role, method), f"{text} ▍", f"tv-reply tv-{role}"))
    elif training := table.training:
        st.progress(training.fraction, literal(str(training)))
    else:
        st.caption("The agent is reading you…")


def _heading(role: Role, method: str) -> str:
    if role is Role.CONTROL:  # a saved chat's method may be that of a plugin that isn't loaded
        return f"{METHODS[method].control.title}, as a control" if method in METHODS else "Control"
    return "Prompted, for comparison" if role is Role.PROMPTED else role.capitalize()


def _show_replies(table: Table, chat: Negotiation, talk: Talk) -> None:
    method = talk.controls.steerer
    st.html(markup.bubble("You", talk.said, "tv-own"))
    for column, (role, speech) in zip(
        st.columns(len(talk.replies)), talk.replies.items(), strict=True
    ):
        chosen = role is talk.chosen
        style = f"tv-reply tv-{role}{' tv-now' if chosen else ''}"
        column.html(
            markup.bubble(_heading(role, method), speech.text or "(It said nothing.)", style)
        )
        column.button(
            "Going on from this" if chosen else "Go on from this",
            key=f"choose_{role}",
            type="tertiary",
            icon=":material/check:" if chosen else ":material/subdirectory_arrow_right:",
            disabled=chosen or not speech.text,
            on_click=lambda role=role: table.change(chat, chat.going_on_from(role)),
        )
    why = f"**Autopilot:** {literal(talk.plan.reason)} " if talk.plan.reason else ""
    by = "" if method == DEFAULT_METHOD else f" by {literal(phrase_of(method))}"
    st.caption(f"{why}Steered{by} at strength {talk.plan.dials.strength:g} to {talk.steered_to}.")
    steered, plain = talk.replies[Role.STEERED], talk.replies[Role.PLAIN]
    if steered.is_strained(plain):
        st.warning(
            f"Steering is costing fluency: the plain agent finds this reply "
            f"{steered.perplexity / plain.perplexity:.1f} times as surprising as its own. "
            "Try a lower strength."
        )


def _take_turn(table: Table, model: ModelSpec, idle: bool) -> None:
    chat = table.chat
    if table.unsent is not None:
        st.session_state["turn_text"], table.unsent = table.unsent, None
    with st.container():
        st.chat_input(
            f"Haggle, in up to {MAX_TURN_CHARACTERS} characters",
            key="turn_text",
            disabled=not idle,
            on_submit=lambda: _say(table, model, st.session_state["turn_text"]),
        )
    with st.container(horizontal=True, gap="small"):
        if not (chat.exchanges or table.underway):
            for opener in chat.scenario.openers:
                st.button(opener, on_click=_say, args=(table, model, opener), disabled=not idle)
            return
        fixed = not (idle and chat.last_talk)
        for label, icon, retry, tip in (
            ("Replay", "tune", False, "The same turn and seed, with the dials as they are now."),
            ("Retry", "refresh", True, "The same turn, with a new seed."),
        ):
            st.button(
                label,
                icon=f":material/{icon}:",
                help=tip,
                disabled=fixed,
                on_click=_replay,
                args=(table, model, retry),
            )
        busy = table.underway is not None
        st.button("Undo", icon=":material/undo:", disabled=busy, on_click=_undo, args=(table, chat))
        st.button("New game", disabled=busy, on_click=table.restart)


def _say(table: Table, model: ModelSpec, typed: str) -> None:
    chat, now = table.chat, controls.current(table.chat.scenario)
    try:
        underway = Underway(chat, checked_turn(typed), now.steerer)
    except TomvizError as error:
        table.failure, table.unsent = str(error), typed
    else:
        table.play(
            model, underway, lambda agent, watch: agent.answer(chat, typed, now, watch), typed
        )


def _replay(table: Table, model: ModelSpec, retry: bool) -> None:
    chat, now = table.chat, controls.current(table.chat.scenario)
    if talk := chat.last_talk:
        underway = Underway(chat.undone(), talk.said, now.steerer)
        table.play(model, underway, lambda agent, watch: agent.replay(chat, now, watch, retry))


def _undo(table: Table, chat: Negotiation) -> None:
    table.change(chat, chat.undone(), unsent=chat.last_talk.said if chat.last_talk else None)
