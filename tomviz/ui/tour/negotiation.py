"""The tour's steps on a negotiator that reads you."""

import streamlit as st

from tomviz.core.intervals import percent
from tomviz.core.text import listed
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS
from tomviz.negotiation.agent.exchanges import Insight
from tomviz.negotiation.ultimatum import report
from tomviz.negotiation.ultimatum.result import Ultimatums
from tomviz.tour import demonstrations
from tomviz.ui import library, view
from tomviz.ui.cards import titled
from tomviz.ui.negotiation import markup
from tomviz.ui.text import finding
from tomviz.ui.tour.stage import Stage


def haggle(stage: Stage) -> None:
    scenario = demonstrations.SCENARIO
    finding(
        f"Now a model is a {scenario.role}, sharing out {listed(scenario.items)} with you. "
        "From its notes we can read what it takes you to want, and by nudging them we can change "
        "what it says that it wants."
    )
    first, second, third = st.columns([4, 3, 2])
    with first:
        opener = view.choose(
            st.selectbox, "You say", "opener", demonstrations.OPENERS, demonstrations.OPENERS[0]
        )
    with second:
        follow_ups = ("Nothing yet", *demonstrations.FOLLOW_UPS)
        follow_up = view.choose(st.selectbox, "And then", "follow_up", follow_ups, follow_ups[0])
    with third:
        items, usual = scenario.items, next(iter(scenario.needs.values()))
        wants = view.choose(st.selectbox, "Make it want", "wants", items, usual, str.capitalize)
    if stage.worker:
        # A new key for each opener, so that picking one empties the box.
        label, key = "Or open in your own words", f"own_line_{demonstrations.OPENERS.index(opener)}"
        typed = st.text_input(label, max_chars=MAX_TURN_CHARACTERS, key=key)
        opener = typed.strip() or opener
    lines = (opener, follow_up) if follow_up in demonstrations.FOLLOW_UPS else (opener,)
    for one in stage.haggle(lines, wants):
        read = markup.fact("It reads that you most want", markup.ranking((one.reads,), scenario))
        st.html(markup.bubble("You", one.lines[-1], "tv-own", [read]))
        replies = (
            markup.bubble(f"Nudged to want {wants}", one.steered, "tv-reply tv-steered"),
            markup.bubble("Check: left alone", one.plain, "tv-reply"),
            markup.bubble("Check: nudged at random", one.random, "tv-reply"),
        )
        st.html(f'<div class="tv-cards">{"".join(replies)}</div>')
    rates = (
        demonstrations.share_needing(stage.recorded.exchanges, own)
        for own in ("steered", "plain", "random")
    )
    finding(
        "Over all the openings and items here, it says that it needs the item in {} of cases when "
        "nudged, {} when left alone and {} when nudged at random.".format(*map(percent, rates)),
        "The model writes the words, and a rule picks any split.",
    )
    view.button("Play a whole game", "chat")


def gain(stage: Stage) -> None:
    if not (played := next(iter(library.ranked(Ultimatums, stage.recorded.model.name)), None)):
        finding("Does reading you pay? This model hasn't played the short game to find out.")
        return
    points = next(iter(report.points_of(played).values()))
    finding(
        f"Does reading you pay? It heard {len(points)} real people talk about their camping trip, "
        "and then made each of them one offer, to take or leave."
    )
    titles = {
        Insight.ON: "Reading them",
        Insight.OFF: "Check: not reading",
        Insight.WRONG: "Check: reading them backwards",
        Insight.TRUTH: "Told what they want",
    }
    means = points.mean()
    st.html(
        titled((name, f"<p>{means[own]:.1f} points a game</p>") for own, name in titles.items())
    )
    lead = report.lead(points, Insight.OFF)
    finding(
        f"Reading gains it {lead.value:.1f} points, give or take {lead.high - lead.value:.1f}.",
        "That is more than chance." if lead.low > 0 else "That may be chance.",
    )
