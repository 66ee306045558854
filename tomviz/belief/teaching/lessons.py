"""The questions that are asked of each pair of stories."""

import random
from collections.abc import Iterator
from dataclasses import replace

from tomviz.belief.teaching.pairs import LABEL, MEMORY, WORLD, About, Pair, Telling
from tomviz.engine.protocol import ContrastPair, Question

_QUESTIONS = {"place": 5, "contents": 4, "state": 2}  # a state's are twice as long
_PART_WAY = 0.5
"""The share of pairs that are also asked about before their end, as a belief's lines are."""


def lesson(pair: Pair, draws: random.Random, is_brief: bool = False) -> Iterator[ContrastPair]:
    """Most are on minds, and those with a different answer in each telling are the likeliest."""
    rights = _rights(pair)
    for about in _chosen(rights, draws, 2 if is_brief else _QUESTIONS[pair.fact.kind]):
        yield _asked(pair, about, rights[about], draws)
    if pair.fact.actions and (mind := pair.people[:1]) in rights and draws.random() < 0.6:
        yield _posed(pair, *pair.fact.worded("action", mind, draws), rights[mind])
    if pair.fact.kind != "state" and draws.random() < _PART_WAY:
        cut = draws.randrange(1, len(pair.tellings[0].lines))
        first, second = (Telling(own.lines[:cut]) for own in pair.tellings)
        rights = _rights(early := replace(pair, tellings=(first, second)))
        askable = [about for about in rights if about == WORLD or len(about) == 1]
        for about in draws.sample(askable, min(len(askable), 1 if is_brief else 2)):
            yield _asked(early, about, rights[about], draws)


def _rights(pair: Pair) -> dict[About, tuple[int, int]]:
    """What can be asked after both tellings, with the right state after each."""
    first, second = (telling.answers for telling in pair.tellings)
    rights = {about: (first[about], second[about]) for about in first if about in second}
    if pair.fact.label is not None and rights:
        rights[LABEL] = (pair.fact.label, pair.fact.label)
    if pair.fact.kind == "state":
        rights.pop(MEMORY, None)
    return rights


def _chosen(rights: dict[About, tuple[int, int]], draws: random.Random, count: int) -> list[About]:
    second_order = sum(isinstance(about, tuple) and len(about) == 2 for about in rights)

    def weight(about: About) -> float:
        right, differs = rights[about], rights[about][0] != rights[about][1]
        if isinstance(about, str):
            return (2.5 if about == WORLD else 1.2) * (1 + 4 * differs)
        if len(about) == 1:
            return 20 if differs else 2.5
        # Most are what the thinker believes too, which teaches nothing of the other's mind.
        is_telling = right != rights.get(about[:1]) or right != rights.get(about[1:])
        return (8 if is_telling else 1.5) * (1 + differs) / second_order

    return sorted(rights, key=lambda about: draws.expovariate(weight(about)))[:count]


def _asked(pair: Pair, about: About, right: tuple[int, int], draws: random.Random) -> ContrastPair:
    """The options are the states that come up in the story, and two at least."""
    told = {event.state for own in pair.tellings for line in own.lines for event in line.events}
    kept = sorted({0, 1, *told, *right})
    states = tuple(pair.fact.states[at] for at in kept)
    question, answers = replace(pair.fact, states=states, actions=()).ask(about, draws)
    return _posed(pair, question, answers, (kept.index(right[0]), kept.index(right[1])))


def _posed(
    pair: Pair, question: str, answers: tuple[str, ...], right: tuple[int, int]
) -> ContrastPair:
    first, second = (Question(f"{own.text}\n\n{question}", answers, True) for own in pair.tellings)
    return ContrastPair((first, second), right)
