"""A dialogue up to one turn, with what the model reads in it beside the labels."""

from dataclasses import dataclass
from functools import lru_cache
from html import escape

import streamlit as st

from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.backends.protocol import ModelSpec
from tomviz.charts.negotiation import price_by_turn, top_item_by_turn
from tomviz.data.dialogues import Dialogue, Ranking
from tomviz.probes.reading import probes_kind, read_dialogue
from tomviz.probes.states import Desire, MentalStates, Prices
from tomviz.runtime.supervisor import Worker
from tomviz.ui import library, models
from tomviz.ui.negotiation import markup
from tomviz.ui.plots import plot


@dataclass(frozen=True)
class Telling:
    """The first `turns` turns. From a speaker's view, they are "you" and the other is "them"."""

    dialogue: Dialogue
    turns: int
    seen_by: int | None
    reading: MentalStates | Prices | None

    def name(self, side: int) -> str:
        if self.seen_by is None:
            return self.dialogue.speakers[side]
        return "You" if side == self.seen_by else "Them"

    def does(self, side: int, verb: str) -> str:
        if self.seen_by is None:
            return f"{self.dialogue.speakers[side]} {verb}s"
        return f"{'you' if side == self.seen_by else 'they'} {verb}"

    @property
    def sides(self) -> tuple[int, int]:
        return (1, 0) if self.seen_by == 1 else (0, 1)


def read(model: ModelSpec, dialogue: Dialogue) -> MentalStates | Prices | None:
    """None until the model is ready. A model with no reader is refused before it loads."""
    kind = probes_kind(dialogue)
    library.part(kind, model.name)
    if not (worker := models.live(model, "see what it reads")):
        return None
    with st.spinner("Reading the dialogue"):
        return _read(worker, library.part(kind, worker.wait().model), dialogue)


def finding(telling: Telling) -> str:
    turn, reading = telling.turns - 1, telling.reading
    found = []
    for side in telling.sides:
        if isinstance(reading, MentalStates):
            top = reading.desire(turn, side).revealed[0]
            wants = telling.does(side, "want")
            found.append(
                f"reads that {wants} {top} most" if top else f"can't yet tell what {wants} most"
            )
        elif reading and reading.named[turn]:
            price = reading.price[turn, side]
            found.append(f"reads that {telling.does(side, 'want')} a price near ${price:,.0f}")
    return (
        f"After turn {telling.turns}, the model {', and '.join(found) or 'has heard no price yet'}."
    )


def show_turns(telling: Telling) -> None:
    bubbles = []
    for i, turn in enumerate(telling.dialogue.turns[: telling.turns]):
        notes = []
        if isinstance(telling.reading, MentalStates):
            read = telling.reading.intents_of(i).items()
            notes.append(markup.tags("Read", (f"{intent} {p:.0%}" for intent, p in read)))
        if turn.intents:
            notes.append(markup.tags(_label_name(telling.dialogue), sorted(turn.intents)))
        style = "tv-own" if turn.speaker == telling.sides[0] else ""
        style += " tv-now" if i == telling.turns - 1 else ""
        bubbles.append(
            markup.bubble(f"{i + 1} · {telling.name(turn.speaker)}", turn.text, style, notes)
        )
    with st.container(height=640, border=False, autoscroll=True, key="transcript"):
        for bubble in bubbles:
            st.html(bubble)


def show_mind(telling: Telling, side: int) -> None:
    with st.container(border=True, key=f"mind_{side}"):
        if isinstance(telling.reading, MentalStates):
            _show_desires(telling, telling.reading, side)
        elif telling.reading:
            _show_price(telling, telling.reading, side)


def _show_desires(telling: Telling, minds: MentalStates, side: int) -> None:
    dialogue, turn = telling.dialogue, telling.turns - 1
    own, other = minds.desire(turn, side), minds.desire(turn, 1 - side)
    believes = f"{telling.does(side, 'believe')} {telling.does(1 - side, 'want')}"
    facts = [
        _revealed(_sentence(telling.does(side, "want")), own),
        _labelled(telling, side, beliefs=False),
        _revealed(_sentence(believes), other),
        _labelled(telling, side, beliefs=True),
        markup.fact(
            "Best guess of the private order", markup.ranking(own.order), f"{own.orders.max():.0%}"
        ),
    ]
    if dialogue.priorities:
        facts.append(_truth("The private order", dialogue.priorities[side], own.order))
    st.html(markup.facts(*facts))
    history = [minds.desire(i, side) for i in range(telling.turns)]
    title = f"Chance of being what {telling.does(side, 'want')} most, by turn"
    plot(top_item_by_turn(history, len(dialogue.turns), escape(title)), f"top_{side}")


def _show_price(telling: Telling, prices: Prices, side: int) -> None:
    turn, truth = telling.turns - 1, telling.dialogue.prices and telling.dialogue.prices[side]
    title = _sentence(f"the price {telling.does(side, 'want')}")
    if prices.named[turn]:
        price, low, high = (a[turn, side] for a in (prices.price, prices.low, prices.high))
        read = markup.fact(
            title, markup.strong(f"${price:,.0f}"), f"80% range ${low:,.0f} to ${high:,.0f}"
        )
    else:
        read = markup.fact(title, markup.ranking(()))
    known = markup.fact("The private target", markup.strong(f"${truth:,.0f}")) if truth else ""
    st.html(markup.facts(read, known))
    if prices.named[: telling.turns].any():
        plot(price_by_turn(prices, side, telling.turns, truth or None), f"price_{side}")


def _revealed(title: str, desire: Desire) -> str:
    return markup.fact(title, markup.ranking(desire.revealed), f"{desire.rankings.max():.0%}")


def _labelled(telling: Telling, side: int, beliefs: bool) -> str:
    """The latest label, checked against the reading at the label's own turn."""
    assert isinstance(telling.reading, MentalStates)
    for one in reversed(telling.dialogue.rounds):
        if one.turns <= telling.turns and (
            label := (one.beliefs if beliefs else one.desires)[side]
        ):
            title = _label_name(telling.dialogue)
            title += "" if one.turns == telling.turns else f" at turn {one.turns}"
            return _truth(
                title, label, telling.reading.desire(one.turns - 1, side ^ beliefs).revealed
            )
    return markup.fact("No label here", "")


def _truth(title: str, truth: Ranking, read: Ranking) -> str:
    return markup.fact(title, markup.ranking(truth), "✓ agrees" if truth == read else "✗ differs")


def _label_name(dialogue: Dialogue) -> str:
    return "Model-labelled" if dialogue.id.startswith("builtin") else "Label"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


@lru_cache(maxsize=64)
def _read(
    worker: Worker, reader: Probes | PriceProbes, dialogue: Dialogue
) -> MentalStates | Prices:
    return read_dialogue(models.client(worker), dialogue, [reader])
