"""The game around the chat: the stakes, the offers, what the agent believes, and the ending."""

from html import escape

import streamlit as st

from tomviz.core import style
from tomviz.core.text import listed
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Ending
from tomviz.negotiation.agent.review import (
    briefing,
    outcome_in_words,
    overpaying,
    pareto_frontier,
    rules_of,
    tops_by_turn,
    verdict,
)
from tomviz.negotiation.agent.strategy import chances_of_top
from tomviz.negotiation.probes.figures import top_item_by_turn
from tomviz.negotiation.scenarios.game import MAX_PRICE, Counts, Share
from tomviz.negotiation.scenarios.scenario import Order, Scenario
from tomviz.ui.cards import bar
from tomviz.ui.negotiation import controls, markup
from tomviz.ui.negotiation.table import Table
from tomviz.ui.plots import plot
from tomviz.ui.text import finding, literal


def show_stakes(chat: Negotiation) -> None:
    scenario = chat.scenario
    if scenario.is_priced:
        return finding(briefing(chat))
    worth = f"{listed([str(n) for n in scenario.payoffs.worth])} points a {scenario.unit}"
    ranking = markup.ranking(chat.user_order, scenario)
    side = f"You are the {scenario.speakers[0]}. " * bool(scenario.definition)
    finding(f"{side}{scenario.heading} {rules_of(chat)}")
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
    if not chat.scenario.is_priced:
        st.html(markup.fact("You secretly want", markup.ranking(chat.user_order, chat.scenario)))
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
    is_barred = busy or chat.is_full

    def offer(label: str, share: Share, key: str) -> None:
        """A price that would cost the user points takes a second click."""
        label, place = (
            literal(f"{label} ({chat.points_for(share)} points)"),
            st.container(width="content"),
        )
        if warning := overpaying(chat.stakes if chat.scenario.is_priced else None, share):
            place = place.popover(label, disabled=is_barred)
            place.markdown(literal(warning))
            label = literal(f"Pay {chat.game.in_words(share)} anyway")
        place.button(
            label,
            key=key,
            type="primary" if key == "accept" else "secondary",
            disabled=is_barred,
            on_click=lambda: table.change(chat, chat.after_offer(share, now)),
        )

    now = controls.current(chat.scenario)
    if chat.talk_turns and not chat.on_the_table:
        return
    with st.container(horizontal=True, gap="small"):
        if offered := chat.on_the_table:
            offer(f"Accept {chat.game.in_words(offered)}", offered, "accept")
        st.button(
            f"Walk away ({chat.scenario.payoffs.walk_away} points)",
            key="walk",
            disabled=busy,
            on_click=lambda: table.change(chat, chat.ended(None, now)),
        )
    if not chat.talk_turns:
        with st.expander("Make an offer with numbers"):
            offer("Offer this", pick_share(chat, "take"), "offer")


def show_belief(chat: Negotiation) -> None:
    if chat.scenario.is_priced:
        return _show_price(chat)
    scenario, now, reading = chat.scenario, controls.current(chat.scenario), chat.reading
    chances = chat.belief(now)
    is_blank = chances.max() == chances.min()
    order = () if is_blank else scenario.orders[chances.argmax()]
    sureness = "" if is_blank else f"({chances.max():.0%} sure of this order)"
    st.html(markup.fact("Its best guess, most to least", markup.ranking(order, scenario), sureness))
    tops = chances_of_top(scenario, chances)
    st.html("".join(bar(escape(f"{item} most"), own, style.MAIN) for item, own in tops.items()))
    if pinned := now.dials.belief:
        top = markup.ranking((pinned,), scenario)
        st.html(markup.fact("Pinned: it acts as if you want", top, "most"))
    with st.popover("Correct it, or see why", type="tertiary"):
        controls.pick_item(scenario, "Make it believe that you want", "belief", "As it reads")
        if reading and reading.desire:
            revealed = markup.ranking(reading.desire.revealed, scenario)
            st.html(
                markup.fact("What its probes alone read", revealed)
                + markup.intents(reading.intents)
            )
        if by_turn := tops_by_turn(chat):
            title = "Chance of being your top item, by turn"
            plot(top_item_by_turn(by_turn, scenario, max(len(by_turn), 4), title), "belief")
    return None


def _show_price(chat: Negotiation) -> None:
    price = chat.reading.price if chat.reading else None
    read = markup.strong(f"about ${price:,.0f}") if price else markup.UNREVEALED
    st.html(markup.fact("You hope to pay", read))


def show_ending(table: Table, ending: Ending) -> None:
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
            offer_way_back(table)


def offer_way_back(table: Table) -> None:
    if table.previous:
        busy = table.underway is not None
        st.button("Back to the last game", type="tertiary", disabled=busy, on_click=table.go_back)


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
