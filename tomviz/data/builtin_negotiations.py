"""The negotiations that need no download: model-written text, model-labelled."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from tomviz.data.dialogues import (
    UNREVEALED,
    Dialogue,
    Intent,
    Item,
    Order,
    Ranking,
    Round,
    Scene,
    Turn,
)

_FILE = Path(__file__).with_suffix(".toml")


@cache
def read_builtin_negotiations() -> tuple[Dialogue, ...]:
    records = tomllib.loads(_FILE.read_text(encoding="utf-8"))["negotiation"]
    return tuple(_bargain(r) if "prices" in r else _campsite(r) for r in records)


def _campsite(record: dict[str, Any]) -> Dialogue:
    first, second = map(_order, record["priorities"])
    return Dialogue(
        record["id"],
        tuple(_turns(record)),
        tuple(record["speakers"]),
        priorities=(first, second),
        rounds=tuple(_rounds(record)),
    )


def _bargain(record: dict[str, Any]) -> Dialogue:
    buyer, seller = map(float, record["prices"])
    return Dialogue(
        record["id"],
        tuple(_turns(record)),
        tuple(record["speakers"]),
        Scene.BARGAIN,
        prices=(buyer, seller),
        category=record["category"],
    )


def _turns(record: dict[str, Any]) -> Iterator[Turn]:
    for turn in record["turn"]:
        intents = frozenset(map(Intent, turn["intents"])) if "intents" in turn else None
        yield Turn(record["speakers"].index(turn["speaker"]), turn["text"], intents)


def _rounds(record: dict[str, Any]) -> Iterator[Round]:
    revealed = dict.fromkeys(record["speakers"], UNREVEALED)
    for number, turn in enumerate(record["turn"], 1):
        if "reveals" in turn:
            revealed[turn["speaker"]] = _ranking(turn["reveals"])
        first, second = revealed.values()
        yield Round(number, desires=(first, second), beliefs=(second, first))


def _order(text: str) -> Order:
    return tuple(map(Item, text.split(" > ")))


def _ranking(text: str) -> Ranking:
    return tuple(None if place == "?" else Item(place) for place in text.split(" > "))
