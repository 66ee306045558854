"""The chat itself: what has been said, the replies side by side, and the user's next move."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, Negotiation, checked_turn
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Act, Bid, Kind, Role, Talk
from tomviz.negotiation.agent.review import meanings, understood
from tomviz.negotiation.steering import DEFAULT_METHOD, METHODS, phrase_of
from tomviz.ui import files
from tomviz.ui.negotiation import controls, game, markup
from tomviz.ui.negotiation.table import Table, Underway
from tomviz.ui.text import literal

_HEADINGS = {
    Role.PLAIN: "Control: no push",
    Role.STEERED: "Steered",
    Role.PROMPTED: "Prompted, for comparison",
}


def show(table: Table, model: ModelSpec, live: bool) -> None:
    underway = table.underway
    chat = underway.before if underway else table.chat
    with st.container(key="conversation", gap="small", height=390, autoscroll=True):
        game.show_stakes(chat)
        last = None if underway else chat.last_talk
        for exchange in chat.exchanges[: -1 if last else None]:
            _show_past(exchange, chat)
        if underway:
            _show_said(underway.said, underway.heard, chat)
            _stream(table, underway.method)
        elif last:
            _show_said(last.said, last.heard, chat)
            _offer_correction(table, model, last, live)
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


def offer_replay(table: Table, model: ModelSpec, live: bool) -> None:
    if (talk := table.chat.last_talk) and talk.controls != controls.current(table.chat.scenario):
        st.markdown("**The dials have changed.** Say something more, or replay its last reply.")
    st.button(
        "Replay with these dials",
        icon=":material/tune:",
        help="The same turn and seed, with the dials as they are now.",
        type="primary",
        disabled=not (live and table.chat.last_talk) or table.underway is not None,
        on_click=_replay,
        args=(table, model, False),
    )


def show_files(table: Table, model: ModelSpec) -> None:
    chat = replace(table.chat, controls=controls.current(table.chat.scenario))
    saved = partial(export_chat, chat, Path(model.name).name)
    files.download("Save this game", saved, "chat.json", disabled=not chat.exchanges)
    files.upload(
        "Open a saved game in its place", "chat_file", lambda _, own: table.open(import_chat(own))
    )


def _show_said(said: str, heard: Act | None, chat: Negotiation) -> None:
    sureness = f", {heard.confidence:.0%} sure," if heard and heard.confidence else ""
    notes = [markup.tags(f"Taken{sureness} as", understood(heard, chat.game))] if heard else []
    st.html(markup.bubble("You", said, "tv-own", notes))


def _show_past(exchange: Talk | Bid, chat: Negotiation) -> None:
    if isinstance(exchange, Bid):
        st.html(markup.bubble("You, through the form", exchange.said, "tv-own"))
        st.html(markup.bubble("Agent · decided and worded by rule", exchange.reply))
        return
    _show_said(exchange.said, exchange.heard, chat)
    role = exchange.chosen
    who = f"Agent · {role}" if len(exchange.replies) > 1 else "Agent"
    st.html(markup.spoken(who, exchange.replies[role], f"tv-{role}"))


@st.fragment(run_every=0.3)
def _stream(table: Table, method: str) -> None:
    if not table.underway:
        st.rerun()
    if training := table.training:
        st.progress(training.fraction, literal(str(training)))
    elif drafts := table.drafts:
        for column, (role, text) in zip(st.columns(len(drafts)), drafts.items(), strict=True):
            heading = _heading(role, method) if len(drafts) > 1 else "Agent"
            column.html(markup.bubble(heading, f"{text} ▍", f"tv-reply tv-{role}"))
    else:
        st.caption("The agent is reading you…")


def _heading(role: Role, method: str) -> str:
    if role is Role.CONTROL:  # a saved chat's method may be that of a plugin that isn't loaded
        return f"{METHODS[method].control.title}, as a control" if method in METHODS else "Control"
    return _HEADINGS[role]


def _show_replies(table: Table, chat: Negotiation, talk: Talk) -> None:
    method, why = talk.controls.steerer, talk.plan.reason
    why = f"**The rule behind its move:** {literal(why)} " if why else ""
    if Role.PLAIN not in talk.replies or not (talk.steered_to or talk.controls.compare):
        st.html(markup.spoken("Agent", talk.replies[talk.chosen], "tv-steered"))
        st.caption(why)
        return
    for column, (role, speech) in zip(
        st.columns(len(talk.replies)), talk.replies.items(), strict=True
    ):
        chosen = role is talk.chosen
        style = f"tv-reply tv-{role}{' tv-now' if chosen else ''}"
        column.html(markup.spoken(_heading(role, method), speech, style))
        column.button(
            "Going on from this" if chosen else "Go on from this",
            key=f"choose_{role}",
            type="tertiary",
            icon=":material/check:" if chosen else ":material/subdirectory_arrow_right:",
            disabled=chosen or not speech.text,
            on_click=lambda role=role: table.change(chat, chat.going_on_from(role)),
        )
    steered, plain = talk.replies[Role.STEERED], talk.replies[Role.PLAIN]
    by = "" if method == DEFAULT_METHOD else f" by {literal(phrase_of(method))}"
    notes = [f"{why}No dial was on for this reply."]
    if aims := talk.steered_to:
        notes = [f"{why}Steered{by} at strength {talk.plan.dials.strength:g} to {aims}."]
        notes += ["Steering changed nothing in this reply."] if steered.text == plain.text else []
    notes += ["**Playing it again gave the same reply.**"] if table.replayed_alike else []
    st.caption(" ".join(notes))
    if steered.is_strained(plain):
        st.warning(
            f"Steering is costing fluency: the plain agent finds this reply "
            f"{steered.perplexity / plain.perplexity:.1f} times as surprising as its own. "
            "Try a lower strength."
        )


def _take_turn(table: Table, model: ModelSpec, idle: bool) -> None:
    chat, busy = table.chat, table.underway is not None
    if table.unsent is not None:
        st.session_state["turn_text"], table.unsent = table.unsent, None
    if chat.awaits_a_yes and not busy:
        with st.container(horizontal=True, gap="small"):
            for answer in ("Yes", "No"):
                st.button(answer, on_click=_say, args=(table, model, answer), disabled=not idle)
    with st.container(key="box"):
        st.chat_input(
            f"{_invitation(chat)}, in up to {MAX_TURN_CHARACTERS} characters",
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
        game.offer_way_back(table)


def _invitation(chat: Negotiation) -> str:
    if chat.turns_left is None:
        return "Haggle"
    if not chat.turns_left:
        return "Take it or leave it" if chat.offers else "Say that again"
    return f"Turn {len(chat.exchanges) + 1} of {chat.talk_turns}: tell it about yourself"


def _show_second_tries(table: Table, model: ModelSpec, idle: bool) -> None:
    chat, busy = table.chat, table.underway is not None
    retry, undo = partial(_replay, table, model, True), partial(table.undo, chat)
    for label, icon, act, is_barred in (
        ("Retry", "refresh", retry, not (idle and chat.last_talk)),
        ("Undo", "undo", undo, busy),
        ("New game", "add", table.restart, busy),
    ):
        st.button(
            label, icon=f":material/{icon}:", type="tertiary", disabled=is_barred, on_click=act
        )


def _offer_correction(table: Table, model: ModelSpec, talk: Talk, idle: bool) -> None:
    """The turn is answered again, as what the user says that it meant."""

    def meant(label: str, act: Act) -> None:
        arguments = (table, model, False, act)
        st.button(label, disabled=not idle, on_click=_replay, args=arguments)

    with (
        st.container(horizontal=True, horizontal_alignment="right"),
        st.popover("Not what I meant", type="tertiary"),
    ):
        with st.container(horizontal=True):
            for label, act in meanings(table.chat, talk).items():
                meant(label, act)
        meant("I offered this", Act(Kind.OFFER, game.pick_share(table.chat, "meant").counts))


def _say(table: Table, model: ModelSpec, typed: str) -> None:
    chat, now = table.chat, controls.current(table.chat.scenario)
    try:
        said = checked_turn(typed)
    except TomvizError as error:
        table.failure, table.unsent = str(error), typed
    else:
        underway = Underway(chat, said, None, now.steerer)
        table.play(
            model, underway, lambda agent, watch: agent.answer(chat, said, now, watch), typed
        )


def _replay(table: Table, model: ModelSpec, retry: bool, meant: Act | None = None) -> None:
    chat, now = table.chat, controls.current(table.chat.scenario)
    if talk := chat.last_talk:
        heard = meant or talk.heard
        underway = Underway(chat.undone(), talk.said, heard, now.steerer)
        table.play(
            model, underway, lambda agent, watch: agent.replay(chat, now, watch, retry, heard)
        )
