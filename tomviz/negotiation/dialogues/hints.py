"""Model-written turns whose needs are implied, negated or asked about rather than named."""

import csv
from pathlib import Path

from tomviz.negotiation.dialogues.dialogue import Dialogue, Round, Split, Turn
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.scenario import Ranking


def load_hints(split: Split) -> list[Dialogue]:
    """Dialogues of one or two turns, with the kind of hint as their category.

    The train and test sets were written apart, and neither writer saw the other's.
    """
    with Path(__file__).with_name(f"hints_{split}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [_dialogue(f"hint-{split}-{n:03}", split, row) for n, row in enumerate(rows, start=1)]


def _dialogue(name: str, split: Split, row: dict[str, str]) -> Dialogue:
    texts = filter(None, (row["before"], row["said"]))
    turns = tuple(Turn(speaker, text) for speaker, text in enumerate(texts))
    hinted, silent = _ranking(row["high"], row["low"]), CAMPSITE.unrevealed
    desires = (silent, hinted) if turns[-1].speaker else (hinted, silent)
    rounds = (Round(len(turns), desires, (desires[1], desires[0])),)
    return Dialogue(
        name, turns, scenario=CAMPSITE, split=split, rounds=rounds, category=row["kind"]
    )


def _ranking(high: str, low: str) -> Ranking:
    between = (set(CAMPSITE.items) - {high, low}).pop() if high and low else None
    return tuple(CAMPSITE.find_item(item) if item else None for item in (high, between, low))
