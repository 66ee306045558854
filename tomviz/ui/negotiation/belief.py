"""What the agent believes about the user, turn by turn."""

import streamlit as st

from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.review import tops_by_turn
from tomviz.negotiation.probes.figures import top_item_by_turn
from tomviz.ui.negotiation import controls, markup
from tomviz.ui.plots import plot


def show(chat: Negotiation) -> None:
    if chat.scenario.is_priced:
        return _show_price(chat)
    scenario, now, reading = chat.scenario, controls.current(chat.scenario), chat.reading
    chances = chat.belief(now)
    is_blank = chances.max() == chances.min()
    order = () if is_blank else scenario.orders[chances.argmax()]
    sureness = "" if is_blank else f"{chances.max():.0%}"
    st.html(markup.fact("Its best guess, most to least", markup.ranking(order, scenario), sureness))
    if reading and reading.desire:
        revealed = markup.ranking(reading.desire.revealed, scenario)
        intents = (f"{intent} {chance:.0%}" for intent, chance in reading.intents.items())
        st.html(markup.fact("What its probes alone read", revealed) + markup.tags("", intents))
    if tops := tops_by_turn(chat):
        title = "Chance of being your top item, by turn"
        plot(top_item_by_turn(tops, scenario, max(len(tops), 4), title), "belief")
    if pinned := now.dials.belief:
        top = markup.ranking((pinned,), scenario)
        st.html(markup.fact("Pinned: it acts as if you want", top, "most"))
    return controls.pick_item(
        scenario, "Pin or correct what it believes you want most", "belief", "As it reads"
    )


def _show_price(chat: Negotiation) -> None:
    price = chat.reading.price if chat.reading else None
    read = markup.strong(f"about ${price:,.0f}") if price else markup.UNREVEALED
    st.html(markup.fact("You hope to pay", read))
