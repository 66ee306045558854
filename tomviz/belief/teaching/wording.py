"""Telling a timeline in words, in one of several styles."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from tomviz.belief.teaching.pairs import Fact, Line, Telling, filled, words
from tomviz.belief.teaching.timelines import LABELLED, Act, Timeline, events_of
from tomviz.belief.teaching.world import World

PLAIN, FLOWING, RUN_ON, LOG = STYLES = ("plain", "flowing", "run-on", "log")
_TENSES = re.compile(r"<([^/>]*)/([^>]*)>")
_ORNATE = re.compile(r',|"|\{he\}')
_JOINS = ["After {0}, {1}", "{1} after {0}", "Before {1}, {0}", "{0} before {1}", "Once {0}, {1}"]
_JOINS += ["{0}, and then {1}", "{1}, but only after {0}"]
_JOINED = {"leave", "move", "return", "swap"}


@dataclass(frozen=True)
class Scene:
    """The nouns of a story, which both of its tellings share."""

    fact: Fact
    style: str
    is_past: bool
    genders: Mapping[str, str]
    nouns: Mapping[str, str]
    spare: str

    @classmethod
    def drawn(cls, draws: random.Random, kind: str, style: str, genders: Mapping[str, str]) -> Self:
        def some(name: str, count: int) -> list[str]:
            return draws.sample(words("timelines")[name].split(", "), count)

        boxes, joiner = some("containers", 5), "_" if style == LOG and draws.random() < 0.5 else " "
        if draws.random() < (0.6 if style == LOG else 0.2):
            colours = some("colours", 3)
            coloured = [f"{colour} {box}" for colour in colours for box in boxes[:3]]
            boxes = draws.sample(coloured, 5)
        places = [f"in the {box.replace(' ', joiner)}" for box in boxes]
        if style in (PLAIN, FLOWING) and draws.random() < 0.35:
            places = draws.sample(places[:2] + some("surfaces", 3), 5)
        (thing, other), (room, elsewhere) = some("things", 2), some("rooms", 2)
        fact = Fact(kind, f"the {thing}", tuple(places[:4]))
        if kind == "contents":
            thing = some("containers", 1)[0]
            fact = Fact(kind, f"the {thing}", tuple(some("goods", 3)), label=LABELLED)
        nouns = {"thing": thing, "other": other, "room": room, "elsewhere": elsewhere}
        is_past = style == LOG or (style != RUN_ON and draws.random() < 0.5)
        return cls(fact, style, is_past, genders, nouns | {"pet": some("pets", 1)[0]}, places[4])

    def tell(
        self, timeline: Timeline, before: Sequence[str] = (), after: Sequence[str] = ()
    ) -> Telling | None:
        """None if the timeline is impossible. `before` and `after` are other scenes' clauses."""
        if (told := events_of(timeline)) is None:
            return None
        lines, world, seed = list(map(Line, before)), World(), timeline[0].seed
        for at, (act, events) in enumerate(zip(timeline, told, strict=True)):
            line = Line(self.clause(act, world.state or 0), events)
            if self.style == FLOWING and at:
                lines[-1:] = self._flowing(lines[-1], line, timeline[at - 1 : at + 2])
            else:
                lines.append(line)
            if self.style == LOG and act.name in ("show", "move") and seed % 2:
                lines.append(Line(self.clause(Act("locate", (), act.state), 0)))
            for event in events:
                world.undergo(event)
        return Telling(tuple(self._punctuated([*lines, *map(Line, after)], seed % 5 > 0)))

    def _flowing(self, last: Line, line: Line, acts: Sequence[Act]) -> list[Line]:
        """The two as one sentence, in either order, or else with a pronoun or a linking word."""
        previous, act, *following = acts
        draws, name = random.Random(act.seed + 1), act.people[0] if act.people else ""
        is_simple = len(last.events) <= 1 and last.words.startswith(previous.people[:1])
        is_same = is_simple and previous.people == (name,) and line.words.startswith(name)
        clause = line.words.replace(name, self.genders[name], 1) if is_same else line.words
        is_perceived = any(own.name in ("saw", "missed") for own in following)
        if {previous.name, act.name} <= _JOINED and is_simple and not is_perceived:
            join = draws.choice([*_JOINS, "", "", ""])
            if join and "," not in last.words + line.words:
                later = clause if join.index("{0}") < join.index("{1}") else line.words
                return [Line(join.format(last.words, later), last.events + line.events)]
        if act.name in _JOINED and draws.random() < 0.35:
            clause = f"{draws.choice(words('timelines')['links'])} {clause}"
        return [last, Line(clause, line.events)]

    def clause(self, act: Act, was: int) -> str:
        draws = random.Random(act.seed)
        wordings = words("timelines")["acts"][act.name]
        if self.fact.kind == "contents":
            wordings = [own for own in wordings if not re.search("spare|any", own)]
        if self.style in (LOG, RUN_ON):
            wordings = [own for own in wordings if not _ORNATE.search(own)]
        is_plainest = (
            self.style == LOG and act.name not in ("idle", "wander") and draws.random() < 0.7
        )
        wording = wordings[0] if is_plainest else draws.choice(wordings)
        is_past = self.is_past and not (self.style == LOG and act.name in ("show", "locate"))
        return filled(
            _TENSES.sub(r"\1" if is_past else r"\2", wording), **self._slots(act, was, draws)
        )

    def _slots(self, act: Act, was: int, draws: random.Random) -> dict[str, str]:
        states, he = self.fact.states, self.genders[act.people[0]] if act.people else ""
        slots = dict(zip("xy", act.people, strict=False), it=self.fact.subject, **self.nouns)
        slots |= {"he": he, "his": "her" if he == "she" else "his", "all": _listed(act.people)}
        slots["a_thing"] = _with_article(self.nouns["thing"])
        if self.fact.kind == "contents":
            bare = [re.sub("^an? ", "", own) for own in states]
            return slots | {
                "state": states[act.state],
                "bare": bare[LABELLED],
                "label": bare[LABELLED],
            }
        some = {"was": states[was], "spare": self.spare, "any": draws.choice(states[:2])}
        for name, place in some.items():
            slots |= {f"{name}_at": place, name: _goal(place)}
        shown = [_with_article(own.rpartition("the ")[2]) for own in draws.sample(states[:3], 3)]
        at = states[act.state]
        return slots | {"at": at, "to": _goal(at), "places": _listed(shown)}

    def _punctuated(self, clauses: Sequence[Line], is_numbered: bool) -> list[Line]:
        lines: list[Line] = []
        for number, (clause, events) in enumerate(clauses, 1):
            sentence = f"{clause[0].upper()}{clause[1:]}."
            if self.style == RUN_ON:
                sentence = f", {clause}" if lines else sentence[:-1]
                sentence += "." * (number == len(clauses))
            elif self.style == LOG:
                sentence = f"\n{number} {sentence}" if is_numbered else f"\n{sentence}"
            else:
                sentence = f" {sentence}"
            lines.append(Line(sentence, events))
        return lines


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _goal(place: str) -> str:
    """What follows "to" or "from"."""
    preposition, _, rest = place.partition(" ")
    return rest if preposition in ("in", "on") else f"a spot {place}"


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
