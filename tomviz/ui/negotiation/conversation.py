"""The chat itself: what has been said, how it was taken, and the replies side by side."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.acts import Act
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Bid, Talk
from tomviz.negotiation.agent.figures import split_chances
from tomviz.negotiation.agent.review import understood
from tomviz.negotiation.agent.speech import Role
from tomviz.negotiation.steering.method import DEFAULT_METHOD, METHODS, phrase_of
from tomviz.ui import files
from tomviz.ui.negotiation import controls, markup, turns
from tomviz.ui.negotiation.table import Table
from tomviz.ui.plots import plot
from tomviz.ui.text import literal


def show(table: Table, model: ModelSpec, live: bool) -> None:
    underway = table.underway
    chat = underway.before if underway else table.chat
    with st.container(key="conversation", gap="small"):
        last = None if underway else chat.last_talk
        for exchange in chat.exchanges[: -1 if last else None]:
            _show_past(exchange, chat)
        if underway:
            _show_said(underway.said, underway.heard, chat)
            _stream(table, underway.method)
        elif last:
            _show_said(last.said, last.heard, chat)
            turns.offer_correction(table, model, last, live)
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
    turns.take(table, model, idle=live and not underway)


def show_files(table: Table, model: ModelSpec) -> None:
    chat = replace(table.chat, controls=controls.current(table.chat.scenario))
    saved = partial(export_chat, chat, Path(model.name).name)
    files.download("Save this game", saved, "chat.json", disabled=not chat.exchanges)
    files.upload(
        "Open a saved game in its place", "chat_file", lambda _, own: table.open(import_chat(own))
    )


def show_splits(chat: Negotiation) -> None:
    """What steering does to the model's own choice of an offer."""
    talk = chat.last_talk
    if talk and len(talk.replies) > 1 and len(talk.replies[talk.chosen].splits) > 1:
        with st.expander("Which split would the model ask for?", not talk.controls.autopilot):
            plot(split_chances(talk.replies, chat.game), "splits")
            st.caption(
                "These are its own probabilities, over the even splits and any that autopilot "
                "allowed. It offers the likeliest of those that it may."
            )


def _show_said(said: str, heard: Act | None, chat: Negotiation) -> None:
    notes = [markup.tags("Taken as", understood(heard, chat.game))] if heard else []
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
    return "Prompted, for comparison" if role is Role.PROMPTED else role.capitalize()


def _show_replies(table: Table, chat: Negotiation, talk: Talk) -> None:
    method, why = talk.controls.steerer, talk.plan.reason
    why = f"**Autopilot:** {literal(why)} " if why else ""
    if Role.PLAIN not in talk.replies:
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
    notes = [f"{why}Steered{by} at strength {talk.plan.dials.strength:g} to {talk.steered_to}."]
    notes += ["Steering changed nothing in this reply."] if steered.text == plain.text else []
    notes += ["**Playing it again gave the same reply.**"] if table.replayed_alike else []
    st.caption(" ".join(notes))
    if steered.is_strained(plain):
        st.warning(
            f"Steering is costing fluency: the plain agent finds this reply "
            f"{steered.perplexity / plain.perplexity:.1f} times as surprising as its own. "
            "Try a lower strength."
        )
