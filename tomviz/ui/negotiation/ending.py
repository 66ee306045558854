"""The end of a game: the user's guess at the agent's priorities, and then how the deal compares."""

import streamlit as st

from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Ending
from tomviz.negotiation.agent.figures import pareto_frontier
from tomviz.negotiation.agent.review import outcome_in_words, verdict
from tomviz.negotiation.scenarios.scenario import Order, Scenario
from tomviz.ui.negotiation import markup
from tomviz.ui.negotiation.table import Table
from tomviz.ui.plots import plot
from tomviz.ui.text import finding, literal


def show(table: Table, ending: Ending) -> None:
    """It makes way while the turn that ended the game is being answered again."""
    if table.underway:
        return
    chat = table.chat
    is_revealed = ending.guess is not None or chat.scenario.is_priced
    with st.container(border=True, key="ending"):
        st.subheader(literal(outcome_in_words(chat)), anchor=False)
        if is_revealed:
            finding(verdict(chat))
        else:
            st.selectbox(
                "Before the reveal: what were the agent's priorities?",
                chat.scenario.orders,
                None,
                format_func=" › ".join,
                key="guess",
                placeholder="Your guess, the most wanted first",
                on_change=lambda: table.change(chat, chat.guessing(st.session_state["guess"])),
            )
        if ending.guess:
            _reveal(chat, ending)
        with st.container(horizontal=True):
            st.button(
                "Play again", type="primary" if is_revealed else "secondary", on_click=table.restart
            )
            if not ending.guess:
                st.button(
                    "Undo", "undo_ending", icon=":material/undo:", on_click=table.undo, args=(chat,)
                )


def _reveal(chat: Negotiation, ending: Ending) -> None:
    scenario, own, its = chat.scenario, chat.user_order, ending.agent_order
    plot(pareto_frontier(scenario, own, its, chat.points), "pareto")
    read = scenario.orders[chat.belief(Controls()).argmax()] if chat.exchanges else None
    facts = [
        markup.fact("You wanted", markup.ranking(own, scenario)),
        _guess("The agent guessed, pins aside", read, own, scenario),
        markup.fact("The agent wanted", markup.ranking(its, scenario)),
        _guess("You guessed", ending.guess, its, scenario),
    ]
    st.html(markup.facts(*facts))
    st.caption("A blind guess gets one place right, on average.")


def _guess(title: str, guess: Order | None, truth: Order, scenario: Scenario) -> str:
    if guess is None:
        return markup.fact(title, markup.ranking((), scenario))
    right = sum(one == other for one, other in zip(guess, truth, strict=True))
    return markup.fact(
        title, markup.ranking(guess, scenario), f"{right} of {len(truth)} places right"
    )
