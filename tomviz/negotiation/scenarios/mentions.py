"""Where a dialogue names an item or a price."""

import re
from dataclasses import dataclass
from typing import Generic, TypeVar

from tomviz.negotiation.scenarios.scenario import Scenario

T = TypeVar("T")

_COUNTS = ("no none zero", "one", "two both", "three", "four", "five", "six", "seven", "eight")
_FILLERS = "of|the|my|your|extra|more|additional"
_NUMBER = re.compile(r"(?<![\d.,])(\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(\.\d\d?)?(?!\d)(k\b)?", re.I)


@dataclass(frozen=True)
class Mention(Generic[T]):
    """`end` is the offset in the turn's text at which the name ends."""

    turn: int
    end: int
    what: T


def items_in(text: str, scenario: Scenario, turn: int = 0) -> list[Mention[str]]:
    """Every item that it names: in the singular, in the plural or by an alias."""
    return [
        Mention(turn, found.end(), item)
        for found in item_pattern(scenario).finditer(text)
        for i, item in enumerate(scenario.items)
        if found[f"item{i}"]
    ]


def item_pattern(scenario: Scenario) -> re.Pattern[str]:
    """The group that matches is called `item` and the item's index. Longer names come first."""
    names = ("|".join(filter(None, [f"{one.item}s?", one.aliases])) for one in scenario.issues)
    ranked = sorted(enumerate(names), key=lambda one: -len(scenario.items[one[0]]))
    groups = "|".join(f"(?P<item{i}>{name})" for i, name in ranked)
    return re.compile(rf"\b(?:{groups})\b", re.IGNORECASE)


def items_cued(text: str, scenario: Scenario) -> list[str]:
    """Those whose need it hints at, whether or not it names them."""
    cued = (issue for issue in scenario.issues if issue.cues)
    return [one.item for one in cued if re.search(rf"\b(?:{one.cues})\b", text, re.IGNORECASE)]


def quantity_before(text: str, item: str, scenario: Scenario) -> int | None:
    """How many units are meant of the item whose name ends `text`, if it says."""
    units = scenario.issue(item).units
    counts = {word: n for n, words in enumerate(_COUNTS[: units + 1]) for word in words.split()}
    counts |= {str(n): n for n in range(units + 1)} | {"all": units}
    between = [_FILLERS, f"{re.escape(scenario.unit)}s?", scenario.unit_aliases, *item.split()[:-1]]
    fillers = "|".join(filter(None, between))
    found = re.search(rf"\b({'|'.join(counts)})(?: (?:{fillers})){{0,4}} \w+$", text.lower())
    return counts[found[1]] if found else None


def numbers_in(text: str, turn: int = 0) -> list[Mention[float]]:
    """Every number from 1 up. It is for a probe to tell a price from a year or a size."""
    found = (
        Mention(turn, m.end(), float(m[1].replace(",", "") + (m[2] or "")) * (1000 if m[3] else 1))
        for m in _NUMBER.finditer(text)
    )
    return [mention for mention in found if mention.what >= 1]
