"""Training the switch's direction on teaching stories, with the model frozen."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from tomviz.belief.switch.people import naming
from tomviz.belief.teaching.curriculum import pairs
from tomviz.belief.teaching.pairs import WORLD, About, Pair, Telling
from tomviz.core.direction import Direction
from tomviz.core.sites import Site
from tomviz.engine.forward import Cache, Forward, Input
from tomviz.engine.protocol import Nudge, Question, TrainDirection
from tomviz.engine.run import Run, run_through

DEPTHS = (0.3, 0.7)
"""The direction is added to each block between these parts of the model."""
LENGTH = 0.15
"""Its greatest length at a layer, as a share of a name's activation there."""
STEP_COST = 5.0
"""Beside one edit of a story's two endings."""

_LONGEST = 450  # characters of a story, since the time goes on its words
_MEASURED = 4  # stories, whose names' activations set the lengths
_STEPS_A_CHECKPOINT = 8


@dataclass(frozen=True)
class Lesson:
    """After one telling, the replies that the direction should bring first, and those to hold."""

    person: str
    sign: int
    changed: tuple[Question, ...]
    held: tuple[Question, ...]


def lessons(count: int) -> list[tuple[Lesson, ...]]:
    """For each of so many pairs, one toward knowing and one away. Every other is about a state."""
    draws, stories = random.Random(0), pairs(seed=1)
    usable = (
        next(own for pair in stories if _suits(pair, is_state) for own in _lessons(pair, draws))
        for is_state in cycle([False, True])
    )
    return list(islice(usable, count))


def learn(run: Run, taught: Sequence[Sequence[Lesson]]) -> Direction:
    def nudge(lesson: Lesson) -> Nudge:
        prompts = filter(None, run.client.encode([*lesson.changed, *lesson.held]))
        tokens = tuple(naming(prompt, lesson.person) for prompt in prompts)
        return Nudge(lesson.sign, lesson.changed, lesson.held, tokens)

    def stretch(some: range, state: bytes | None) -> TrainDirection:
        batches = tuple(tuple(map(nudge, taught[step])) for step in some)
        return TrainDirection(lengths, batches, some, len(taught), state)

    lengths = _lengths(run, [own[0] for own in taught[:_MEASURED]])
    weights, _ = run_through(run, stretch, [STEP_COST] * len(taught), _STEPS_A_CHECKPOINT)
    return Direction({int(layer): vector for layer, vector in weights.items()})


def _lengths(run: Run, some: Sequence[Lesson]) -> dict[int, float]:
    low, high = (int(depth * run.model.n_layers) for depth in DEPTHS)
    layers, found = range(low, max(high, low + 1)), []
    for lesson in some:
        (prompt,) = filter(None, run.client.encode(lesson.changed[:1]))
        site = Site(layers, naming(prompt, lesson.person))
        (read,) = run.client.forward(Forward([Input(prompt.ids)], site, cache=Cache.PREFIX))
        found.append(np.linalg.norm(read.activations[0], axis=-1))
    usual = np.median(np.concatenate(found, axis=1), axis=1)
    return dict(zip(layers, (LENGTH * usual).tolist(), strict=True))


def _suits(pair: Pair, is_state: bool) -> bool:
    is_short = all(len(own.text) <= _LONGEST for own in pair.tellings)
    return is_short and (pair.fact.kind == "state") == is_state


def _lessons(pair: Pair, draws: random.Random) -> Iterator[tuple[Lesson, ...]]:
    """For each person who is right after one telling and wrong after the other."""
    for person in draws.sample(pair.people, len(pair.people)):
        wrong, right = sorted(
            pair.tellings, key=lambda own: own.world.beliefs.get((person,)) == own.world.state
        )
        old, new = (own.world.beliefs.get((person,)) for own in (wrong, right))
        if old is None or new is None or old == new:
            continue
        if wrong.world.state == right.world.state == new:
            yield (
                _lesson(pair, wrong, person, +1, (new, old), draws),
                _lesson(pair, right, person, -1, (old, new), draws),
            )


def _lesson(
    pair: Pair,
    telling: Telling,
    person: str,
    sign: int,
    states: tuple[int, int],
    draws: random.Random,
) -> Lesson:
    """`states` are the one that the person should come to believe, and the one that they do."""
    fact = replace(pair.fact, states=tuple(pair.fact.states[at] for at in states), actions=())

    def asked(about: About) -> Question:
        question, answers = fact.ask(about, draws)
        return Question(f"{telling.text}\n\n{question}", answers, whole=True)

    others = [mind for mind in telling.world.beliefs if len(mind) == 1 and mind != (person,)]
    held: About = draws.choice(others) if others and draws.random() < 0.7 else WORLD
    return Lesson(person, sign, (asked((person,)),), (asked(held),))
