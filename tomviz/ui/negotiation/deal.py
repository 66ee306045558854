"""The game around the chat: private priorities, offers, and the reveal."""

import streamlit as st

from tomviz.agent.chat import Ending, Negotiation
from tomviz.scenarios.game import Share
from tomviz.scenarios.scenario import Order, Scenario, listed
from tomviz.ui.negotiation import controls, markup
from tomviz.ui.negotiation.table import Table


def show_priorities(chat: Negotiation) -> None:
    scenario = chat.scenario
    worth = f"{listed([str(n) for n in scenario.payoffs.worth])} points a {scenario.unit}"
    units = tuple(issue.units for issue in scenario.issues)
    whole = chat.game.in_words(Share(units))
    stock = f"{units[0]} {scenario.unit}s of each" if len(set(units)) == 1 else whole
    title = f"There are {stock} to share. Your secret priorities:"
    st.html(markup.fact(title, markup.ranking(chat.user_order, scenario), worth))


def show_offers(table: Table) -> None:
    chat, busy = table.chat, table.underway is not None
    if chat.ending:
        return _show_ending(table, chat.ending)
    game, own = chat.game, chat.user_order
    with st.container(border=True):
        with st.container(horizontal=True):
            counts = [
                st.number_input(
                    f"{issue.icon} {issue.item.capitalize()} for you",
                    0,
                    issue.units,
                    1,
                    key=f"take_{issue.item}",
                )
                for issue in chat.scenario.issues
            ]
        asked, offered = Share(tuple(counts)), chat.on_the_table
        with st.container(horizontal=True, gap="small"):
            st.button(
                f"Offer this ({game.points(asked, own)} points)",
                key="offer",
                disabled=busy,
                on_click=_offer,
                args=(table, chat, asked),
            )
            if offered:
                st.button(
                    f"Accept {game.in_words(offered)} ({game.points(offered, own)} points)",
                    key="accept",
                    type="primary",
                    disabled=busy,
                    on_click=_end,
                    args=(table, chat, offered),
                )
            label = f"Walk away ({chat.scenario.payoffs.walk_away} points)"
            st.button(label, key="walk", disabled=busy, on_click=_end, args=(table, chat, None))
    return None


def _show_ending(table: Table, ending: Ending) -> None:
    chat, scenario = table.chat, table.chat.scenario
    takes = ending.user_takes and chat.game.in_words(ending.user_takes)
    with st.container(border=True, key="ending"):
        st.subheader(f"Deal: you take {takes}" if takes else "You walked away", anchor=False)
        if ending.guess is None:
            st.selectbox(
                "Before the reveal: what were the agent's priorities?",
                scenario.orders,
                None,
                format_func=" › ".join,
                key="guess",
                placeholder="Your guess, the most wanted first",
                on_change=lambda: table.change(chat, chat.guessing(st.session_state["guess"])),
            )
        else:
            own, its = chat.points
            st.markdown(f"**You score {own} points, and the agent {its}.**")
            read = chat.reading.desire.order if chat.reading else None
            facts = [
                markup.fact("You wanted", markup.ranking(chat.user_order, scenario)),
                _guess("The agent read, pins aside", read, chat.user_order, scenario),
                markup.fact("The agent wanted", markup.ranking(ending.agent_order, scenario)),
                _guess("You guessed", ending.guess, ending.agent_order, scenario),
            ]
            st.html(markup.facts(*facts))
            st.caption("A blind guess gets one place right, on average.")
        st.button(
            "Play again",
            type="primary" if ending.guess else "secondary",
            on_click=table.restart,
        )


def _guess(title: str, guess: Order | None, truth: Order, scenario: Scenario) -> str:
    if guess is None:
        return markup.fact(title, markup.ranking((), scenario))
    right = sum(one == other for one, other in zip(guess, truth, strict=True))
    return markup.fact(
        title, markup.ranking(guess, scenario), f"{right} of {len(truth)} places right"
    )


def _offer(table: Table, chat: Negotiation, asked: Share) -> None:
    table.change(chat, chat.after_offer(asked, controls.current(chat.scenario)))


def _end(table: Table, chat: Negotiation, takes: Share | None) -> None:
    table.change(chat, chat.ended(takes, controls.current(chat.scenario)))
