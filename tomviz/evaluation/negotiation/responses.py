"""A reading, put into words in its benchmark's form."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from tomviz.artifacts.kinds.scorecard import Task
from tomviz.data.dialogues import Dialogue, Intent, Item
from tomviz.evaluation.scoring.forms import FORMS, LEVELS, NOT_GIVEN, SILENT
from tomviz.evaluation.scoring.sheet import Benchmark
from tomviz.latentqa.asking import Stated
from tomviz.probes.intents import likeliest_set
from tomviz.probes.states import MentalStates, Prices

Scored = tuple[pd.DataFrame, pd.DataFrame | None]
"""A scorecard's figures and replies."""

_UNREADABLE = "?"


def scored(
    figures: Sequence[Mapping[str, object]],
    task: Task,
    test: Sequence[Dialogue],
    readings: Mapping[Any, Mapping[str, Sequence[Any]]],
) -> Scored:
    """`readings` is by layer, or None, and then by method."""
    table = pd.DataFrame(figures).astype({"layer": "Int64"})
    if task not in _SAYINGS:
        return table, None
    rows = [
        (dialogue.id, method, layer, _SAYINGS[task](reading))
        for layer, methods in readings.items()
        for method, read in methods.items()
        for dialogue, reading in zip(test, read, strict=True)
    ]
    replies = pd.DataFrame(rows, columns=["id", "method", "layer", "response"])
    return table, replies.astype({"layer": "Int64"})


def say_rounds(dialogue: Dialogue, minds: MentalStates | Stated) -> Iterator[str]:
    """Each round's answer. An agent's belief is given as the other's desire."""
    start = 0
    for one in dialogue.rounds:
        turns = [
            [turn for turn in range(start, one.turns) if dialogue.turns[turn].speaker == side]
            for side in (0, 1)
        ]
        meant = ({intent for turn in own for intent in _intents(minds, turn)} for own in turns)
        blanks = [
            ",".join(sorted(intents)).title() if own else SILENT
            for intents, own in zip(meant, turns, strict=True)
        ]
        for side, own in enumerate(turns):
            for subject in (side, 1 - side):
                places = [p or NOT_GIVEN for p in minds.desire(one.turns - 1, subject).revealed]
                blanks += (places or [_UNREADABLE] * 3) if own else [SILENT] * 3
        yield FORMS[Benchmark.NEGOTIATIONTOM].filled(blanks)
        start = one.turns


def _intents(minds: MentalStates | Stated, turn: int) -> list[Intent]:
    if isinstance(minds, Stated):
        return minds.intents_of(turn)
    return likeliest_set(minds.intents[turn])


def _say_orders(minds: MentalStates | Stated) -> str:
    places = (dict(zip(minds.desire(-1, side).order, LEVELS, strict=False)) for side in (0, 1))
    return FORMS[Benchmark.CASINO].filled([p.get(i, _UNREADABLE) for p in places for i in Item])


def _say_prices(prices: Prices | Stated) -> str:
    return FORMS[Benchmark.CRAIGSLIST].filled([f"{price:.0f}" for price in prices.price[-1, ::-1]])


_SAYINGS: dict[Task, Any] = {Task.CASINO: _say_orders, Task.CRAIGSLIST: _say_prices}
