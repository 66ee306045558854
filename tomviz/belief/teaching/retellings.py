"""Timelines that a model has retold as free prose, with each sentence's events beside it.

A block has the fact, any question and actions of its own, the sentences, and last what its writer
took each person to believe. A sentence marked "a:" or "b:" is in that telling alone.
"""

import random
import re
from functools import cache

from tomviz.belief.teaching.pairs import Fact, Line, Pair, Telling, cast, written
from tomviz.belief.teaching.world import NOBODY, Event, Kind

_GENDERS = {"Ann": "she", "Ben": "he", "Cara": "she", "Dev": "he"}
_NAME = re.compile(rf"\b({'|'.join(_GENDERS)})\b")
_LINE = re.compile(r"(?:([ab]): )?(.+?)(?: \[(.+)\])?")


@cache
def retellings(*themes: str) -> list[str]:
    """The blocks of those files in words/retellings."""
    files = (written(f"retellings/{theme}.txt") for theme in themes)
    return [block for text in files for block in text.strip().split("\n\n")]


def retold(block: str, draws: random.Random) -> Pair:
    """With new names for its people."""
    names = dict(zip(_GENDERS, cast(draws, list(_GENDERS.values())), strict=True))
    head, *lines, _ = block.splitlines()
    kind, (subject, *states) = head.partition(":")[0], _cells(head)
    own = {"ask": [""], "do": []}
    while (name := lines[0].partition(":")[0]) in own:
        own[name] = _cells(lines.pop(0))
    fact = Fact(kind, subject, tuple(states), tuple(own["do"]), question=own["ask"][0])
    parts = [_LINE.fullmatch(line.strip()).groups("") for line in lines]  # type: ignore[union-attr]
    first, second = (
        Telling(
            tuple(
                Line(" " + _NAME.sub(lambda name: names[name[1]], words), _events(tags, names))
                for only, words, tags in parts
                if only in ("", version)
            )
        )
        for version in "ab"
    )
    people = dict.fromkeys(names[name] for _, words, _ in parts for name in _NAME.findall(words))
    return Pair(fact, (first, second), "free prose", tuple(people))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.partition(":")[2].split("|")]


def _events(tags: str, names: dict[str, str]) -> tuple[Event, ...]:
    events = []
    for kind, *rest in map(str.split, filter(None, tags.split(";"))):
        people = tuple(
            word if (word,) == NOBODY else names[word] for word in rest if word.isalpha()
        )
        events.append(
            Event(Kind(kind), people, sum(int(own) - 1 for own in rest if own.isdecimal()))
        )
    return tuple(events)
