"""What the agent believes about the user, turn by turn."""

import streamlit as st

from tomviz.agent.chat import Negotiation
from tomviz.charts.negotiation import top_item_by_turn
from tomviz.ui.negotiation import controls, markup
from tomviz.ui.plots import plot


def show(chat: Negotiation) -> None:
    scenario, readings = chat.scenario, [talk.reading for talk in chat.talks]
    if readings:
        desire, intents = readings[-1].desire, readings[-1].intents
        wants = markup.fact(
            "You want, most to least",
            markup.ranking(desire.revealed, scenario),
            f"{desire.rankings.max():.0%}",
        )
        st.html(wants + markup.tags("Your last turn", (f"{i} {p:.0%}" for i, p in intents.items())))
        title = "Chance of being your top item, by turn"
        plot(top_item_by_turn([r.desire for r in readings], max(len(readings), 4), title), "belief")
    else:
        st.html(markup.fact("You want", markup.ranking((), scenario)))
    if pinned := controls.current(scenario).dials.belief:
        st.html(
            markup.fact(
                "Pinned: it acts as if you want", markup.ranking((pinned,), scenario), "most"
            )
        )
    controls.pick_item(
        scenario, "Pin or correct what it believes you want most", "belief", "As it reads"
    )
