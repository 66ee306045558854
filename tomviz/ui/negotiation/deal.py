"""The game around the chat: the stakes, what is on the table, and the form for an offer."""

import streamlit as st

from tomviz.core.text import listed
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.phrases import overpaying
from tomviz.negotiation.agent.review import briefing
from tomviz.negotiation.scenarios.game import MAX_PRICE, Counts, Share
from tomviz.ui.negotiation import controls, markup
from tomviz.ui.negotiation.table import Table
from tomviz.ui.text import finding, literal


def show_stakes(chat: Negotiation) -> None:
    scenario = chat.scenario
    if scenario.is_priced:
        return finding(briefing(chat))
    worth = f"{listed([str(n) for n in scenario.payoffs.worth])} points a {scenario.unit}"
    ranking = markup.ranking(chat.user_order, scenario)
    st.html(markup.fact("Your secret priorities", ranking, worth))
    return None


def show_table(table: Table) -> None:
    """The user's own offer lies there until the agent has answered it."""
    chat, heard = table.chat, table.underway.heard if table.underway else None
    takes: Counts = (None,) * len(chat.scenario.issues)
    title = "On the table: nothing yet"
    if offered := chat.ending.user_takes if chat.ending else chat.on_the_table:
        title, takes = "The deal" if chat.ending else "On the table: its offer", offered.counts
    if heard and heard.takes:
        title, takes = "On the table: your offer", heard.takes
    st.markdown(f"**{'No deal' if chat.ending and not offered else title}**")
    if not chat.scenario.is_priced:
        st.html(markup.shares(chat.scenario, takes))
    elif takes:
        st.html(markup.fact("The price", markup.strong(f"${takes[0]:,}")))


def pick_share(chat: Negotiation, key: str) -> Share:
    if chat.scenario.is_priced:
        usual = chat.stakes.listing.price // 2
        return Share((st.number_input("Your price, in $", 1, MAX_PRICE, usual, 5, key=key),))
    with st.container(horizontal=True):
        labels = {
            one: f"{one.icon} {one.item.capitalize()} for you" for one in chat.scenario.issues
        }
        return Share(
            tuple(
                st.number_input(label, 0, one.units, 1, key=f"{key}_{one.item}")
                for one, label in labels.items()
            )
        )


def show_form(table: Table) -> None:
    chat, busy = table.chat, table.underway is not None

    def offer(label: str, share: Share, key: str) -> None:
        """A price that would cost the user points takes a second click."""
        label, place = literal(f"{label} ({chat.points_for(share)} points)"), row
        if warning := overpaying(chat.stakes if chat.scenario.is_priced else None, share):
            place = row.popover(label, disabled=busy)
            place.markdown(literal(warning))
            label = literal(f"Pay {chat.game.in_words(share)} anyway")
        place.button(
            label,
            key=key,
            type="primary" if key == "accept" else "secondary",
            disabled=busy,
            on_click=lambda: table.change(chat, chat.after_offer(share, now)),
        )

    now = controls.current(chat.scenario)
    with st.container(border=True):
        asked = pick_share(chat, "take")
        with (row := st.container(horizontal=True, gap="small")):
            offer("Offer this", asked, "offer")
            if offered := chat.on_the_table:
                offer(f"Accept {chat.game.in_words(offered)}", offered, "accept")
            st.button(
                f"Walk away ({chat.scenario.payoffs.walk_away} points)",
                key="walk",
                disabled=busy,
                on_click=lambda: table.change(chat, chat.ended(None, now)),
            )
