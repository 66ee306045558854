"""A dialogue up to one turn, with what the model reads in it beside the labels."""

from dataclasses import dataclass
from functools import lru_cache
from html import escape

import numpy as np
import streamlit as st

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.figures import price_by_turn, top_item_by_turn
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.probes.reader import MentalStates, probes_for, read_dialogue
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.scenario import Ranking
from tomviz.negotiation.steering import INTENT_PHRASES
from tomviz.ui import library, models
from tomviz.ui.negotiation import markup
from tomviz.ui.plots import plot


@dataclass(frozen=True)
class Replay:
    """The first `turns` turns. From a speaker's view, they are "you" and the other is "them"."""

    dialogue: Dialogue
    turns: int
    seen_by: int | None
    reading: MentalStates | Prices | None

    def name(self, side: int) -> str:
        if self.seen_by is None:
            return self.dialogue.speakers[side]
        return self.dialogue.seen_by(self.seen_by).speakers[side]

    def does(self, side: int, verb: str) -> str:
        if self.seen_by is None:
            return f"{self.dialogue.speakers[side]} {verb}s"
        return f"{'you' if side == self.seen_by else 'they'} {verb}"

    def fact(self, title: str, ranking: Ranking, aside: str = "") -> str:
        return markup.fact(title, markup.ranking(ranking, self.dialogue.scenario), aside)

    @property
    def sides(self) -> tuple[int, int]:
        return (1, 0) if self.seen_by == 1 else (0, 1)


def read(model: ModelSpec, dialogue: Dialogue) -> MentalStates | Prices | None:
    """None until the model is ready. A model with no probes is refused before it loads."""
    probes_for(dialogue, model.name, library.results())
    if not (worker := models.live(model, "see what it reads")):
        return None
    with st.spinner("Reading the dialogue"):
        return _read(worker, probes_for(dialogue, worker.wait().model, library.results()), dialogue)


def finding(replay: Replay) -> str:
    turn, reading = replay.turns - 1, replay.reading
    found = []
    for side in replay.sides:
        if isinstance(reading, MentalStates):
            top = reading.desire(turn, side).revealed[0]
            wants = replay.does(side, "want")
            found.append(
                f"reads that {wants} {top} most" if top else f"can't yet tell what {wants} most"
            )
        elif reading and reading.named[turn]:
            price = reading.price[turn, side]
            found.append(f"reads that {replay.does(side, 'want')} a price near ${price:,.0f}")
    return (
        f"After turn {replay.turns}, the model {', and '.join(found) or 'has heard no price yet'}."
    )


def show_turns(replay: Replay) -> None:
    bubbles = []
    for i, turn in enumerate(replay.dialogue.turns[: replay.turns]):
        notes = []
        if isinstance(replay.reading, MentalStates):
            notes.append(markup.intents(replay.reading.intents_of(i), "The model reads"))
        if turn.intents:
            notes.append(
                markup.tags(
                    _label_name(replay.dialogue), (INTENT_PHRASES[n] for n in sorted(turn.intents))
                )
            )
        style = "tv-own" if turn.speaker == replay.sides[0] else ""
        style += " tv-now" if i == replay.turns - 1 else ""
        bubbles.append(
            markup.bubble(f"{i + 1} · {replay.name(turn.speaker)}", turn.text, style, notes)
        )
    with st.container(height=520, border=False, autoscroll=True, key="transcript"):
        for bubble in bubbles:
            st.html(bubble)


def show_mental_state(replay: Replay, side: int) -> None:
    with st.container(border=True, key=f"mind_{side}"):
        if isinstance(replay.reading, MentalStates):
            _show_desires(replay, replay.reading, side)
        elif replay.reading:
            _show_price(replay, replay.reading, side)


def _show_desires(replay: Replay, states: MentalStates, side: int) -> None:
    dialogue, turn = replay.dialogue, replay.turns - 1
    own, other = states.desire(turn, side), states.desire(turn, 1 - side)
    believes = f"{replay.does(side, 'believe')} {replay.does(1 - side, 'want')}"
    facts = [
        replay.fact(
            _sentence(f"{replay.does(side, 'want')}, as said so far"),
            own.revealed,
            _chance(own.rankings),
        ),
        _labelled(replay, states, side, beliefs=False),
        replay.fact(_sentence(believes), other.revealed, _chance(other.rankings)),
        _labelled(replay, states, side, beliefs=True),
        replay.fact("Its guess at their whole order, said or not", own.order, _chance(own.orders)),
    ]
    if dialogue.priorities:
        facts.append(
            _truth(replay, "Their real, secret order", dialogue.priorities[side], own.order)
        )
    st.html(markup.facts(*facts))
    history = [states.desire(i, side).chances(0) for i in range(replay.turns)]
    title = f"Chance of being what {replay.does(side, 'want')} most, by turn"
    chart = top_item_by_turn(history, dialogue.scenario, len(dialogue.turns), escape(title))
    plot(chart, f"top_{side}")


def _show_price(replay: Replay, prices: Prices, side: int) -> None:
    turn, truth = replay.turns - 1, replay.dialogue.prices and replay.dialogue.prices[side]
    title = _sentence(f"the price {replay.does(side, 'want')}")
    if prices.named[turn]:
        price, low, high = (a[turn, side] for a in (prices.price, prices.low, prices.high))
        read = markup.fact(
            title, markup.strong(f"${price:,.0f}"), f"80% range ${low:,.0f} to ${high:,.0f}"
        )
    else:
        read = markup.fact(title, markup.UNREVEALED)
    known = markup.fact("The private target", markup.strong(f"${truth:,.0f}")) if truth else ""
    st.html(markup.facts(read, known))
    if prices.named[: replay.turns].any():
        plot(price_by_turn(prices, side, replay.turns, truth or None), f"price_{side}")


def _chance(chances: np.ndarray) -> str:
    return f"{chances.max():.0%}"


def _labelled(replay: Replay, states: MentalStates, side: int, beliefs: bool) -> str:
    """The latest label, checked against the reading at the label's own turn."""
    for one in reversed(replay.dialogue.rounds):
        if one.turns <= replay.turns and (label := (one.beliefs if beliefs else one.desires)[side]):
            title = _label_name(replay.dialogue)
            title += "" if one.turns == replay.turns else f" at turn {one.turns}"
            read = states.desire(one.turns - 1, side ^ beliefs).revealed
            return _truth(replay, title, label, read)
    return markup.fact("No label here", "")


def _truth(replay: Replay, title: str, truth: Ranking, read: Ranking) -> str:
    return replay.fact(title, truth, "✓ agrees" if truth == read else "✗ differs")


def _label_name(dialogue: Dialogue) -> str:
    return "Model-labelled" if dialogue.id.startswith("builtin") else "Label"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


@lru_cache(maxsize=64)
def _read(
    worker: Worker, probes: Probes | PriceProbes, dialogue: Dialogue
) -> MentalStates | Prices:
    return read_dialogue(models.client(worker), dialogue, [probes])
