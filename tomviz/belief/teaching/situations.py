"""Stories in which something befalls a person's plans, and they come to know of it or don't."""

import csv
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from tomviz.belief.teaching.pairs import Fact, Line, Pair, Telling, cast, words, written
from tomviz.belief.teaching.world import NOBODY, Event, Kind

_PRONOUN = re.compile(r"\b(its?|the[my]|their)\b")  # which would point back into the wrong story
_PRONOUNS = {"he": {"him": "him", "his": "his"}, "she": {"him": "her", "his": "her"}}
_KINDS = {"noticing": 0.36, "a close contrast": 0.2, "an irrelevant event": 0.26, "acting": 0.18}
_WAYS = {
    "noticed": {"seeing": 50, "negated": 20, "told": 14, "bystander": 10, "see-through": 6},
    "missed": {"seeing": 36, "unnegated": 34, "lied-to": 11, "bystander": 13, "see-through": 6},
}


@dataclass(frozen=True)
class Situation:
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


@cache
def situations() -> Sequence[Situation]:
    rows = csv.DictReader(written("situations.csv").splitlines(), delimiter="|")
    return [Situation(**row) for row in rows]


def befallen(own: Situation, draws: random.Random) -> Pair:
    """In the first telling the person knows of the event, and in the second they don't."""
    parts, kind = words("situations"), weighted(draws, _KINDS)
    he = draws.choice(list(_PRONOUNS))
    name, other = cast(draws, [he, draws.choice(list(_PRONOUNS))])
    own = _reversible(draws) if draws.random() < 0.1 else own
    event, change, actions = own.event, own.change, (own.carry_on, own.adapt)
    happens, learns = [Event(Kind.SET, NOBODY, 1)], Event(Kind.SEES, (name,))
    endings = [parts[ending][weighted(draws, ways)] for ending, ways in _WAYS.items()]
    if kind == "a close contrast":
        endings = [[one] for one in draws.choice(written("contrasts.txt").splitlines()).split("|")]
    elif kind == "acting":
        verb = draws.choice(parts["acting"])
        endings = [[f"{{name}} {verb} {action}."] for action in reversed(actions)]
    elif kind == "an irrelevant event":
        (event, change), happens = _irrelevant(own, draws), []
        endings = [[one for one in some if "{new}" not in one] for some in endings]
    if own.goal and draws.random() < 0.4:
        event = draws.choice(parts["leads"]).format(name=name) + event[0].lower() + event[1:]

    slots = {"name": name, "other": other, "change": change, "he": he, **_PRONOUNS[he]}
    slots |= {"old": f"{own.subject} {own.before}", "new": f"{own.subject} {own.after}"}
    noticed, missed = (" " + draws.choice(some).format(**slots) for some in endings)
    setup = Line(_setup(own, name, he, draws), (Event(Kind.SET, (name,), 0),))
    shared = (setup, Line(f" {event}.", tuple(happens)))
    tellings = Telling((*shared, Line(noticed, (learns,)))), Telling((*shared, Line(missed)))
    fact = Fact("state", own.subject, (own.before, own.after), actions * (kind != "acting"))
    return Pair(fact, tellings, kind, (name,))


def weighted(draws: random.Random, weights: Mapping[str, float]) -> str:
    return draws.choices(list(weights), list(weights.values()))[0]


def _setup(own: Situation, name: str, he: str, draws: random.Random) -> str:
    if not own.goal or draws.random() < 0.35:
        return f"{name} {own.preparation}."
    setting = f" {draws.choice(words('situations')['settings'])}" * (draws.random() < 0.5)
    who = draws.choice([name, he.capitalize()])
    return f"{name} is {own.role}{setting}. {who} wants {own.goal}. {who} {own.preparation}."


def _irrelevant(own: Situation, draws: random.Random) -> tuple[str, str]:
    """A harmless event, or a mishap that befalls something else, and its name."""
    if draws.random() < 0.5:
        return draws.choice(words("situations")["irrelevant"])
    others = (one for one in situations() if one.subject != own.subject)
    other = draws.choice([one for one in others if not _PRONOUN.search(one.event)])
    return other.event, other.change


def _reversible(draws: random.Random) -> Situation:
    """One whose two states could as well be the other way round."""
    subject, *values = draws.choice(words("situations")["changeable"])
    before, after = draws.sample(values, 2)
    lead = draws.choice(["Later it is changed, so that", "Someone makes a change, and now"])
    return Situation(
        *("", "", f"{draws.choice(['learns', 'checks', 'makes sure'])} that {subject} {before}"),
        *(f"{lead} {subject} {after}", "the change", subject, before, after),
        *(f"tell a friend that {subject} {value}" for value in (before, after)),
    )
