"""Where a dialogue names an item or a price."""

import re
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tomviz.scenarios.campsite import CAMPSITE
from tomviz.scenarios.scenario import Scenario

T = TypeVar("T")

_QUANTITIES = {
    word: count
    for count, words in enumerate(["0 no none zero", "1 one", "2 two both", "3 three all"])
    for word in words.split()
}
_FILLER = r"of|the|my|your|extra|more|additional|fire|pack\w*|pkgs?|bundles?"
_QUANTITY = re.compile(rf"\b({'|'.join(_QUANTITIES)})(?: (?:{_FILLER})){{0,4}} \w+$")
_NUMBER = re.compile(r"(?<![\d.,])(\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(\.\d\d?)?(?!\d)(k\b)?", re.I)


@dataclass(frozen=True)
class Mention(Generic[T]):
    """`end` is the offset in the turn's text at which the name ends."""

    turn: int
    end: int
    what: T


def items_in(text: str, scenario: Scenario = CAMPSITE, turn: int = 0) -> list[Mention[str]]:
    """Every item that it names: in the singular, in the plural or by an alias."""
    names = ("|".join(filter(None, [f"{one.item}s?", one.aliases])) for one in scenario.issues)
    groups = "|".join(f"(?P<item{i}>{name})" for i, name in enumerate(names))
    return [
        Mention(turn, found.end(), item)
        for found in re.finditer(rf"\b(?:{groups})\b", text, re.IGNORECASE)
        for i, item in enumerate(scenario.items)
        if found[f"item{i}"]
    ]


def quantity_before(text: str) -> int | None:
    """How many packages are meant of the item whose name ends `text`, if it says."""
    found = _QUANTITY.search(text.lower())
    return _QUANTITIES[found[1]] if found else None


def numbers_in(text: str, turn: int = 0) -> list[Mention[float]]:
    """Every number from 1 up. It is for a probe to tell a price from a year or a size."""
    found = (
        Mention(turn, m.end(), float(m[1].replace(",", "") + (m[2] or "")) * (1000 if m[3] else 1))
        for m in _NUMBER.finditer(text)
    )
    return [mention for mention in found if mention.what >= 1]


def mentions_in(dialogue: Any) -> list[Mention]:
    return dialogue.mentions
