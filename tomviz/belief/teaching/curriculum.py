"""Which stories teach a model about belief, and which are held out to validate it.

A model learns the simplest rule that fits its stories. So each comes with a twin in nearly the same
words and with other answers, and is asked about several minds and about the world.
"""

import random
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from tomviz.belief.teaching import timelines
from tomviz.belief.teaching.pairs import Pair, cast, written
from tomviz.belief.teaching.retellings import retellings, retold
from tomviz.belief.teaching.situations import befallen, situations, weighted
from tomviz.belief.teaching.wording import FLOWING, LOG, PLAIN, RUN_ON, Scene

T = TypeVar("T")

_SOURCES = ("transfer", "procession", "surprise", "retelling", "prose", "situation")
FOUNDING = dict(zip(_SOURCES, (30, 8, 5, 22, 17, 18), strict=True))
WIDENING = dict(zip(_SOURCES, (16, 6, 1, 6, 61, 10), strict=True))
REFINING = dict(zip(_SOURCES, (13, 8, 2, 10, 27, 10), strict=True), reunion=30)
"""Each source's share of the three stages of teaching."""
THEMES = ("presence", "messages", "senses", "evidence", "reality", "actions", "mixed")
"""Of the prose that retells no timeline, by what decides a belief in it."""
_FIRST_SOURCES = {"transfer": 70, "surprise": 5, "retelling": 10, "situation": 15}
_STYLES = {
    "transfer": {PLAIN: 25, FLOWING: 30, RUN_ON: 15, LOG: 30},
    "reunion": {PLAIN: 55, FLOWING: 35, RUN_ON: 10},
    "procession": {PLAIN: 15, FLOWING: 10, LOG: 75},
    "surprise": {PLAIN: 30, FLOWING: 30, RUN_ON: 40},
}
_PLOTS = {
    "reunion": timelines.reunion,
    "procession": timelines.procession,
    "surprise": timelines.surprise,
}
_HELD_OUT = 12
"""One in so many structures, retellings and situations is never taught."""


def pairs(
    seed: int, held_out: bool = False, simple: int = 0, shares: Mapping[str, int] = FOUNDING
) -> Iterator[Pair]:
    """Without end. The first `simple` are mostly short timelines, on which the skill is found."""
    draws = random.Random(f"{seed}-{held_out}")
    blocks = {"retelling": retellings("timelines"), "prose": retellings(*THEMES)}
    decks = {source: _dealt(own, held_out, draws) for source, own in blocks.items()}
    mishaps = _dealt(situations(), held_out, draws)
    while True:
        is_simple, simple = simple > 0, simple - 1
        match source := weighted(draws, _FIRST_SOURCES if is_simple else shares):
            case "retelling" | "prose":
                yield retold(next(decks[source]), draws)
            case "situation":
                yield befallen(next(mishaps), draws)
            case _:
                yield simulated(
                    source, weighted(draws, _STYLES[source]), draws, held_out, is_simple
                )


def simulated(
    family: str, style: str, draws: random.Random, held_out: bool, is_simple: bool = False
) -> Pair:
    """A timeline of that family and its twin, after which somebody believes something else."""
    count = {"procession": draws.randint(3, 5), "transfer": draws.choice([2, 2, 2, 3, 3, 4])}
    count["reunion"] = 2 + (count["transfer"] > 3)
    genders = draws.choices(["she", "he"], k=2 if is_simple else count.get(family, 2))
    people = cast(draws, genders)
    kind = "contents" if family == "surprise" else "place"
    scene = Scene.drawn(draws, kind, style, dict(zip(people, genders, strict=True)))
    asides = draws.choice([0, 0.15] if is_simple else [0, 0.15, 0.3, 0.5])
    others = [_another_scene(scene, people, draws) for _ in range(2 * (family == "procession"))]
    while True:
        if family == "transfer":
            length = draws.choice([2, 2, 3] if is_simple else [2, 2, 3, 3, 4, 5, 6])
            timeline = timelines.transfer(draws, people, length, asides)
        else:
            timeline = _PLOTS[family](draws, people, asides)
        for differs_in, twin in islice(timelines.twins(draws, timeline), 6):
            if any(map(_is_held_out, (timeline, twin))) != held_out:
                continue
            first, second = (scene.tell(own, *others) for own in (timeline, twin))
            if first and second:
                ours, theirs = first.world.beliefs, second.world.beliefs
                if any(theirs.get(mind, state) != state for mind, state in ours.items()):
                    both = (first, second) if draws.random() < 0.5 else (second, first)
                    return Pair(scene.fact, both, differs_in, people)


def ordinary_passages() -> list[str]:
    """Model-written text of many sorts, on which teaching should leave a model as it was."""
    return [line.replace("\\n", "\n") for line in written("ordinary.txt").splitlines()]


def _another_scene(scene: Scene, people: Sequence[str], draws: random.Random) -> list[str]:
    """Now and then, a visit to another room, with another thing."""
    other = Scene.drawn(draws, "place", scene.style, scene.genders)
    if draws.random() < 0.8 or {*other.nouns.values()} & {*scene.nouns.values()}:
        return []
    visit = timelines.procession(draws, people[:3], 0)
    end = next(at for at, act in enumerate(visit) if act.name == "regroup")
    return [replace(other, is_past=scene.is_past).clause(act, 0) for act in visit[:end]]


def _is_held_out(timeline: timelines.Timeline) -> bool:
    return zlib.crc32(timelines.structure(timeline).encode()) % _HELD_OUT == 0


def _dealt(items: Sequence[T], held_out: bool, draws: random.Random) -> Iterator[T]:
    """Those on one side of the split, each once before any comes again."""
    own = [item for at, item in enumerate(items) if (at % _HELD_OUT == 0) == held_out]
    while True:
        yield from draws.sample(own, len(own))
