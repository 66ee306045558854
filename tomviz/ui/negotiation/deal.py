"""The game around the chat: private priorities, offers, and the reveal."""

import streamlit as st

from tomviz.agent.chat import Chat, Ending
from tomviz.data.dialogues import Item, Order
from tomviz.probes.rankings import ORDERS
from tomviz.scenarios.campsite import PACKAGES, WALK_AWAY_POINTS, WORTH, Share
from tomviz.ui.negotiation import controls, markup
from tomviz.ui.negotiation.table import Table


def show_priorities(chat: Chat) -> None:
    worth = f"{WORTH[0]}, {WORTH[1]} and {WORTH[2]} points a package"
    title = f"There are {PACKAGES} packages of each to share. Your secret priorities:"
    st.html(markup.fact(title, markup.ranking(chat.user_order), worth))


def show_offers(table: Table) -> None:
    chat, busy = table.chat, table.underway is not None
    if chat.ending:
        return _show_ending(table, chat.ending)
    with st.container(border=True):
        with st.container(horizontal=True):
            counts = [
                st.number_input(
                    f"{markup.ICONS[item]} {item.capitalize()} for you",
                    0,
                    PACKAGES,
                    1,
                    key=f"take_{item}",
                )
                for item in Item
            ]
        asked, offered = Share(tuple(counts)), chat.on_the_table
        with st.container(horizontal=True, gap="small"):
            st.button(
                f"Offer this ({asked.points(chat.user_order)} points)",
                key="offer",
                disabled=busy,
                on_click=_offer,
                args=(table, chat, asked),
            )
            if offered:
                st.button(
                    f"Accept {offered} ({offered.points(chat.user_order)} points)",
                    key="accept",
                    type="primary",
                    disabled=busy,
                    on_click=_end,
                    args=(table, chat, offered),
                )
            label = f"Walk away ({WALK_AWAY_POINTS} points)"
            st.button(label, key="walk", disabled=busy, on_click=_end, args=(table, chat, None))
    return None


def _show_ending(table: Table, ending: Ending) -> None:
    chat, takes = table.chat, ending.user_takes
    with st.container(border=True, key="ending"):
        st.subheader(f"Deal: you take {takes}" if takes else "You walked away", anchor=False)
        if ending.guess is None:
            st.selectbox(
                "Before the reveal: what were the agent's priorities?",
                ORDERS,
                None,
                format_func=" › ".join,
                key="guess",
                placeholder="Your guess, the most wanted first",
                on_change=lambda: table.change(chat, chat.guessing(st.session_state["guess"])),
            )
        else:
            own, its = ending.points(chat.user_order)
            st.markdown(f"**You score {own} points, and the agent {its}.**")
            read = chat.reading.desire.order if chat.reading else None
            facts = [
                markup.fact("You wanted", markup.ranking(chat.user_order)),
                _guess("The agent read, pins aside", read, chat.user_order),
                markup.fact("The agent wanted", markup.ranking(ending.agent_order)),
                _guess("You guessed", ending.guess, ending.agent_order),
            ]
            st.html(markup.facts(*facts))
            st.caption("A blind guess gets one place right, on average.")
        st.button(
            "Play again",
            type="primary" if ending.guess else "secondary",
            on_click=table.restart,
        )


def _guess(title: str, guess: Order | None, truth: Order) -> str:
    if guess is None:
        return markup.fact(title, markup.ranking(()))
    right = sum(one is other for one, other in zip(guess, truth, strict=True))
    return markup.fact(title, markup.ranking(guess), f"{right} of {len(truth)} places right")


def _offer(table: Table, chat: Chat, asked: Share) -> None:
    table.change(chat, chat.after_offer(asked, controls.current()))


def _end(table: Table, chat: Chat, takes: Share | None) -> None:
    table.change(chat, chat.ended(takes, controls.current()))
