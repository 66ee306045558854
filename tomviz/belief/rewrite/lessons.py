"""What a rewriter learns from: marked stories for the words, and timelines for what is missed."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile

import numpy as np

from tomviz.belief.rewrite.marked import MARK, Marked
from tomviz.belief.rewrite.tags import DROP, KEEP, MISSING_IT, TAGS, Reading, Word
from tomviz.belief.stories.story import Story
from tomviz.belief.teaching.curriculum import pairs
from tomviz.belief.teaching.pairs import Line, Pair, cast
from tomviz.belief.teaching.world import Kind, World
from tomviz.engine.protocol import Tag

Example = tuple[Tag, np.ndarray]

_MARKED_A_LESSON, _TIMELINES_A_LESSON = 4, 2
_SOURCES = {"transfer": 40, "reunion": 10, "surprise": 5, "procession": 3}
_SOURCES |= {"retelling": 22, "prose": 20}
_NEWS = {Kind.SET, Kind.SEES, Kind.TELLS, Kind.INSISTS, Kind.ASSUMES}


def lessons(stories: Sequence[Marked], seed: int) -> Iterator[tuple[Example, ...]]:
    """Without end."""
    draws = random.Random(seed)

    def marked() -> Iterator[Example]:
        while True:
            renamed = (_renamed(own, draws) for own in draws.sample(stories, len(stories)))
            yield from map(example_of, renamed)

    words, missed = marked(), (_example(*own) for own in timelines(seed))
    while True:
        yield (*islice(words, _MARKED_A_LESSON), *islice(missed, _TIMELINES_A_LESSON))


def example_of(marked: Marked) -> Example:
    """Its protagonist misses all after the set-up. That ending has no marks to learn from."""
    reading = Reading.of(marked.story)
    labels = np.full((len(reading.words), 3), -1)
    for row, word in zip(labels, reading.words, strict=True):
        row[0] = -1 if word.part == "missed" else 0
        row[2] = word.part != "setup" if word.part in MISSING_IT else -1
    for part, text in marked.parts.items():
        for mark in MARK.finditer(text):
            start = len(MARK.sub(r"\1", text[: mark.start()]))
            inside = range(start, start + len(mark[1]))
            own = [n for n, w in enumerate(reading.words) if w.part == part and w.start in inside]
            words = [reading.words[n] for n in own]
            labels[own, :2] = _tags_for(words, words[0].space + mark[2]) or -1
    return reading.request, labels


def _tags_for(words: Sequence[Word], wanted: str) -> list[tuple[int, int]] | None:
    """Of a name's several words, the first takes the pronoun. None if no tags would do."""
    if not words:
        return None if wanted else []
    for tag in sorted(TAGS, key=DROP.__eq__):
        for is_capital in (-1,) if tag in (KEEP, DROP) else (0, 1):
            told = words[0].retold(tag, is_capital == 1)
            rest = _tags_for(words[1:], wanted[len(told) :]) if wanted.startswith(told) else None
            if rest is not None:
                return [(TAGS.index(tag), is_capital), *rest]
    return None


def _renamed(marked: Marked, draws: random.Random) -> Marked:
    name, told = marked.parts["protagonist"], " ".join(marked.parts.values())
    pronoun = re.search(r"\{(?:(she|her)|he|his|him)\|", told, re.IGNORECASE)
    if not (pronoun and re.fullmatch("[A-Z][a-z]+", name)) or draws.random() < 0.3:
        return marked
    new = cast(draws, ["she" if pronoun[1] else "he"])[0].split()[0]
    parts = {part: re.sub(rf"\b{name}\b", new, text) for part, text in marked.parts.items()}
    return marked if new in told else Marked(parts)


def timelines(seed: int, held_out: bool = False) -> Iterator[tuple[Story, list[tuple[str, bool]]]]:
    """Without end. Each has its lines in the telling where it is missed, and whether each is left
    out of the rewrite."""
    draws = random.Random(seed)
    for pair in pairs(seed, held_out, shares=_SOURCES):
        for person in draws.sample(pair.people, len(pair.people)):
            if found := _as_story(pair, person, draws):
                yield found
                break


def _as_story(
    pair: Pair, person: str, draws: random.Random
) -> tuple[Story, list[tuple[str, bool]]] | None:
    missed, noticed = sorted(
        pair.tellings, key=lambda own: own.world.beliefs.get((person,)) == own.world.state
    )
    old, new = (own.world.beliefs.get((person,)) for own in (missed, noticed))
    learned = _learned(missed.lines, person)
    if old is None or new is None or old == new or learned is None:
        return None
    shared = len(
        [*takewhile(lambda own: own[0] == own[1], zip(missed.lines, noticed.lines, strict=False))]
    )
    has_one_ending = shared < 2 or draws.random() < 0.3
    shared = len(missed.lines) - 1 if has_one_ending else shared
    cut = max(shared - 1, 1)
    last = max([cut - 1, *(at for at, own in enumerate(learned) if own)])
    lines = [(own.words, learned[at] is False or at > last) for at, own in enumerate(missed.lines)]
    parts = (
        missed.lines[:cut],
        missed.lines[cut:shared],
        noticed.lines[shared:],
        missed.lines[shared:],
    )
    setup, event, seen, unseen = (
        " ".join("".join(line.words for line in own).split()) for own in parts
    )
    question, answers = pair.fact.ask((person,), draws)
    told = setup, event, seen * (not has_one_ending), unseen, question, answers[new], answers[old]
    return Story("timeline", person, *told), lines


def _learned(lines: Sequence[Line], person: str) -> list[bool | None] | None:
    """Whether each line's news reaches the person, or None if it has none.

    The whole is None if only part of some line's news does.
    """
    world, found = World(), list[bool | None]()
    for line in lines:
        reached = set[bool]()
        for event in line.events:
            if event.kind in _NEWS:
                there = world.present | world.hidden if not event.people else {*event.people}
                reached.add(person in there | (world.hidden if event.kind is Kind.SET else set()))
            world.undergo(event)
        if len(reached) > 1:
            return None
        found.append(next(iter(reached), None))
    return found


def _example(story: Story, lines: Sequence[tuple[str, bool]]) -> Example:
    reading = Reading.of(story)
    labels = np.full((len(reading.words), 3), -1)
    ends = list(accumulate(len("".join(words.split())) for words, _ in lines))
    told = accumulate(len(word.text) for word in reading.words if word.part in MISSING_IT)
    within = np.searchsorted(ends, list(told))
    labels[: len(within), 2] = [lines[at][1] for at in within]
    return reading.request, labels
