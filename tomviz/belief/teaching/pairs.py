"""Two tellings that share their words and differ in who knows what, and the questions on them."""

import random
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tomviz.belief.teaching.world import Event, Mind, World

WORLD, MEMORY, LABEL = "world", "memory", "label"
About = Mind | str
"""A mind, how things are, how they were at first, or what a container says that it holds."""


class Line(NamedTuple):
    """Some words, with the space or the line break before them, and the events that they tell."""

    words: str
    events: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Telling:
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        return "".join(line.words for line in self.lines).strip()

    @cached_property
    def world(self) -> World:
        return World.after(event for line in self.lines for event in line.events)

    @property
    def answers(self) -> dict[About, int]:
        """The right state for each thing that can be asked."""
        world, found = self.world, dict[About, int]()
        if world.state is not None and world.first is not None:
            found |= {WORLD: world.state, MEMORY: world.first}
        found.update(world.beliefs.items())
        return found


@dataclass(frozen=True)
class Fact:
    """What a story tracks: a thing's `place`, a container's `contents` or any other `state`.

    `actions` say what the story's first person will do if they believe each state. `label` is the
    state that a container shows. `question` is the story's own way to ask what "{x}" believes.
    """

    kind: str
    subject: str
    states: tuple[str, ...]
    actions: tuple[str, ...] = ()
    label: int | None = None
    question: str = ""

    def ask(self, about: About, draws: random.Random) -> tuple[str, tuple[str, ...]]:
        """A question in one of its wordings, and an answer for each state."""
        order = about if isinstance(about, str) else ("belief", "second-order")[len(about) - 1]
        return self.worded(order, about if isinstance(about, tuple) else (), draws)

    def worded(self, asks: str, mind: Mind, draws: random.Random) -> tuple[str, tuple[str, ...]]:
        """`asks` names a list in questions.toml."""
        question, *replies = draws.choice(words("questions")[self.kind][asks]).split("|")
        if asks == "belief" and self.question and draws.random() < 0.6:
            question, replies = self.question, ["{x} thinks {it} {state}."]
        either = " or ".join(draws.sample(self.states, len(self.states)))
        slots = dict(zip("xy", mind, strict=False), it=self.subject, either=either)
        reply = draws.choice(replies)
        if "{bare}" in reply.lower() and len({*map(_bare, self.states)}) < len(self.states):
            reply = "{State}."
        answers = (
            filled(reply, state=state, bare=_bare(state), action=action, **slots)
            for state, action in zip(self.states, self.actions or self.states, strict=True)
        )
        return filled(question, **slots), tuple(answers)


@dataclass(frozen=True)
class Pair:
    """`people` start with the one whom the fact's `actions` belong to."""

    fact: Fact
    tellings: tuple[Telling, Telling]
    kind: str
    people: tuple[str, ...]


def filled(template: str, **slots: str) -> str:
    """A slot that is written with a capital, as {It}, gives its words one."""
    capitals = {name.capitalize(): own[:1].upper() + own[1:] for name, own in slots.items()}
    return template.format(**slots, **capitals)


def cast(draws: random.Random, genders: Sequence[str]) -> tuple[str, ...]:
    """A different name for each "she" and "he". Some casts have two words to a name."""
    names = words("names")["double" if draws.random() < 0.15 else "single"]
    left = {own: draws.sample(names[own].split(", "), len(genders)) for own in ("she", "he")}
    return tuple(left[gender].pop() for gender in genders)


@cache
def words(name: str) -> dict[str, Any]:
    return tomllib.loads(written(f"{name}.toml"))


def written(name: str) -> str:
    """One of the model-written files from which stories are put together."""
    return (Path(__file__).with_name("words") / name).read_text("utf-8")


def _bare(state: str) -> str:
    """ "drawer", of "in the drawer"."""
    return state.rpartition("the ")[2].removeprefix("a ").removeprefix("an ")
