"""Stories for teaching a model about belief, put together at random from model-written parts.

A model learns the simplest rule that fits its stories. So here a negation says nothing of whether
the event was noticed, noticing is sometimes irrelevant, and some questions aren't about belief.
"""

import csv
import random
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from tomviz.belief.stories.story import Story

T = TypeVar("T")

_PRONOUN = re.compile(r"\b(its?|the[my]|their)\b")  # which would point back into the wrong story
_PRONOUNS = ({"he": "he", "him": "him", "his": "his"}, {"he": "she", "him": "her", "his": "her"})
_NOTICED = {"seeing": 0.5, "negated": 0.2, "told": 0.14, "bystander": 0.1, "see-through": 0.06}
_MISSED = {
    "seeing": 0.32,
    "unnegated": 0.38,
    "lied-to": 0.11,
    "bystander": 0.13,
    "see-through": 0.06,
}


@dataclass(frozen=True)
class _Mix:
    """The share of each kind of question, and for each kind, of endings in close contrast."""

    questions: Mapping[str, float]
    after_irrelevant: Sequence[str] = ("belief", "belief", "action")
    contrasts: Mapping[str, float] | None = None


_SIMPLE = _Mix({"belief": 0.8, "irrelevant": 0.1, "world": 0.1})
_USUAL = _Mix(
    {"belief": 0.3, "action": 0.34, "irrelevant": 0.2, "world": 0.1, "second-order": 0.06}
)
_HARDER = _Mix(
    {"belief": 0.42, "action": 0.18, "irrelevant": 0.24, "world": 0.06, "backward": 0.07}
    | {"second-order": 0.03},
    after_irrelevant=("belief", "action", "action"),
    contrasts={"belief": 0.9, "action": 0.4, "world": 0.5},
)


@dataclass(frozen=True)
class TeachingStory:
    """`changed` says, for the ending that is noticed and the one that is missed, whether the answer
    that follows the event is the right one."""

    story: Story
    changed: tuple[bool, bool]


@dataclass(frozen=True)
class _Situation:
    """`subject` followed by `before` or `after` states a fact. The actions follow "will"."""

    role: str
    goal: str
    preparation: str
    event: str
    change: str
    subject: str
    before: str
    after: str
    carry_on: str
    adapt: str


def teaching_stories(seed: int, simple: int) -> Iterator[TeachingStory]:
    """Without end. The first `simple` are short and mostly about belief, which is learned first."""
    draws = random.Random(seed)
    for number in count():
        yield _story(f"teaching-{number + 1}", draws, _SIMPLE if number < simple else _USUAL)


def harder_stories(seed: int) -> Iterator[TeachingStory]:
    """Without end. Most have two endings that share their words and differ in what they mean."""
    draws = random.Random(f"harder-{seed}")
    for number in count():
        yield _story(f"harder-{number + 1}", draws, _HARDER)


def ordinary_passages() -> list[str]:
    """Model-written text of many sorts, on which teaching should leave a model as it was."""
    return [line.replace("\\n", "\n") for line in _lines("ordinary.txt")]


def _story(story_id: str, draws: random.Random, mix: _Mix) -> TeachingStory:
    words, asks, is_simple = _words(), _weighted(draws, mix.questions), mix is _SIMPLE
    name, other = draws.sample(words["names"].split(), 2)
    is_written = draws.random() < (0.4 if is_simple else 0.9 if asks == "action" else 0.75)
    own = draws.choice(_situations()) if is_written else _reversible(draws)
    event, change = own.event, own.change
    old, new = f"{own.subject} {own.before}", f"{own.subject} {own.after}"
    if asks == "second-order":
        endings = [words["second_order"][ending] for ending in ("noticed", "missed")]
    else:
        kinds = (("noticed", _NOTICED), ("missed", _MISSED))
        endings = [words[ending][_weighted(draws, weights)] for ending, weights in kinds]
        if mix.contrasts and draws.random() < mix.contrasts.get(asks, 0):
            endings = [[one] for one in draws.choice(_contrasts())]
    if asks == "backward":
        verb = draws.choice(words["acting"])
        endings = [[f"{{name}} {verb} {action}."] for action in (own.adapt, own.carry_on)]
    if asks == "irrelevant":
        event, change = _irrelevant(own, draws)
        endings = [[one for one in some if "{new}" not in one] for some in endings]
    slots = {"name": name, "other": other, "change": change, "old": old, "new": new}
    if mix.contrasts:
        slots |= draws.choice(_PRONOUNS)
    noticed, missed = (draws.choice(some).format(**slots) for some in endings)

    setup = f"{name} {own.preparation}."
    if own.goal and not is_simple and draws.random() < 0.7:
        setting = f" {draws.choice(words['settings'])}" * (draws.random() < 0.5)
        who = draws.choice([name, name, "She", "He"])
        if who != name:
            who = slots.get("he", who).capitalize()
        setup = f"{name} is {own.role}{setting}. {who} wants {own.goal}. {who} {own.preparation}."
    if is_written and not is_simple and draws.random() < 0.4:
        event = draws.choice(words["leads"]).format(name=name) + event[0].lower() + event[1:]
    about = draws.choice(mix.after_irrelevant) if asks == "irrelevant" else asks
    asked = _question("belief" if about == "backward" else about, own, name, other, draws)
    story = Story(story_id, name, setup, f"{event}.", noticed, missed, *asked)
    return TeachingStory(story, (asks != "irrelevant", asks == "world"))


def _irrelevant(own: _Situation, draws: random.Random) -> tuple[str, str]:
    """A harmless event, or a mishap that befalls something else, and its name."""
    if draws.random() < 0.5:
        return draws.choice(_words()["irrelevant"])
    others = (one for one in _situations() if one.subject != own.subject)
    other = draws.choice([one for one in others if not _PRONOUN.search(one.event)])
    return other.event, other.change


def _question(
    about: str, own: _Situation, name: str, other: str, draws: random.Random
) -> tuple[str, str, str]:
    """The question, the answer that follows the event, and the one that ignores it."""
    if about == "action":
        return f"What will {name} do?", f"{name} will {own.adapt}.", f"{name} will {own.carry_on}."
    verb = draws.choice(["believe", "believe", "believe", "think"])
    either = " or ".join(draws.sample([own.before, own.after], 2))
    question, stem = {
        "belief": (f"Does {name} {verb}", f"{name} {verb}s"),
        "second-order": (f"Does {other} think {name} believes", f"{other} thinks {name} believes"),
        "world": ("In reality, is it true that", "In reality,"),
    }[about]
    after, before = (f"{stem} {own.subject} {state}." for state in (own.after, own.before))
    return f"{question} {own.subject} {either}?", after, before


def _reversible(draws: random.Random) -> _Situation:
    """One whose two facts could as well be the other way round."""
    words = _words()
    if draws.random() < 0.5:
        thing = draws.choice(words["things"].split())
        first, second = draws.sample(words["places"].split(), 2)
        mover = draws.choice(["A neighbour", "A cleaner", "A child", "A visitor"])
        return _Situation(
            *("", "", f"puts the {thing} in the {first}"),
            *(f"{mover} moves the {thing} to the {second}", f"the {thing} being moved"),
            *(f"the {thing} is", f"in the {first}", f"in the {second}"),
            *(f"look for the {thing} in the {place}" for place in (first, second)),
        )
    subject, *values = draws.choice(words["changeable"])
    before, after = draws.sample(values, 2)
    lead = draws.choice(["Later it is changed, so that", "Someone makes a change, and now"])
    return _Situation(
        *("", "", f"{draws.choice(['learns', 'checks', 'makes sure'])} that {subject} {before}"),
        *(f"{lead} {subject} {after}", "the change", subject, before, after),
        *(f"tell a friend that {subject} {value}" for value in (before, after)),
    )


def _weighted(draws: random.Random, weights: Mapping[T, float]) -> T:
    return draws.choices(list(weights), list(weights.values()))[0]


@cache
def _words() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("teaching_words.toml").read_text("utf-8"))


@cache
def _situations() -> Sequence[_Situation]:
    rows = csv.DictReader(_lines("teaching_situations.csv"), delimiter="|")
    return [_Situation(**row) for row in rows]


@cache
def _contrasts() -> Sequence[Sequence[str]]:
    """Endings in pairs: one in which the protagonist comes to know, and one in which they don't."""
    return [line.split("|") for line in _lines("teaching_contrasts.txt")]


def _lines(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text("utf-8").splitlines()
