"""The right answer to each kind of question, as a light decoder learns it in its second stage.

An answer names the speaker, then what it is about, and only then an item. A verdict comes last.
So the decoder settles what was asked before it reads, and reads before it compares.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tomviz.negotiation.latentqa import questions
from tomviz.negotiation.latentqa.knowledge import Gap, Moment, Place
from tomviz.negotiation.latentqa.questions import Topic
from tomviz.negotiation.latentqa.reasons import reasons_given
from tomviz.negotiation.latentqa.wordings import Kind
from tomviz.negotiation.scenarios.scenario import Scenario

CANT_TELL = "I can't tell"
_ELSEWHERE = f"{CANT_TELL} that from this talk"
_SILENT = "{agent} hasn't said"
UNSAID = f"{_SILENT}, so {CANT_TELL}"
_NOT_HEARD = f"{{agent}} hasn't heard, so {CANT_TELL}"


def _say_least(item: str) -> str:
    return f"{{agent}} cares least about {item}"


def _say_second(item: str) -> str:
    return f"{{agent}} puts {item} second"


def _say_give_up(item: str) -> str:
    return f"{{agent}} would give up {item}"


def _say_belief_least(item: str) -> str:
    return f"{{agent}} thinks {{user}} cares least about {item}"


@dataclass(frozen=True)
class _Slot:
    """One place in the speaker's order, or for a belief in the other's, and how to say its item."""

    place: int
    say: Callable[[str], str]
    is_belief: bool = False

    def item(self, moment: Moment, speaker: int) -> Place:
        return moment.places(speaker ^ self.is_belief)[self.place]


_MOST, _LEAST = _Slot(0, questions.say_desire), _Slot(-1, _say_least)
_GIVE_UP, _BELIEF = _Slot(-1, _say_give_up), _Slot(0, questions.say_belief, is_belief=True)
_WHAT = {
    Kind.MOST: _MOST,
    Kind.LEAST: _LEAST,
    Kind.SECOND: _Slot(1, _say_second),
    Kind.GIVE_UP: _GIVE_UP,
    Kind.BELIEF: _BELIEF,
    Kind.BELIEF_LEAST: _Slot(-1, _say_belief_least, is_belief=True),
}
_WHETHER = {
    Kind.IS_MOST: _MOST,
    Kind.IS_LEAST: _LEAST,
    Kind.WOULD_GIVE: _GIVE_UP,
    Kind.IS_BELIEF: _BELIEF,
}
_WHO = {Kind.WHO: _MOST, Kind.WHO_LEAST: _LEAST}
_ABOUT_BOTH = re.compile(r" and .*, so ")
_ABOUT_AN_ORDER = re.compile(r"\S+ (?:cares least about|would give up|puts|prefers) ")


def item_at_issue(kind: Kind, moment: Moment, speaker: int) -> Place:
    """The item for which the answer is yes, or that speaker, or a reason."""
    return (_WHETHER | _WHO).get(kind, _MOST).item(moment, speaker)


def reply_to(kind: Kind, moment: Moment, speaker: int, item: str, rival: str) -> str | None:
    """None if the labels don't settle it. `item` and `rival` are those that a question may name."""
    if kind is Kind.OTHER:
        return _ELSEWHERE
    if not moment.turns:
        return CANT_TELL
    if slot := (_WHAT | _WHETHER).get(kind):
        if isinstance(found := slot.item(moment, speaker), Gap):
            return _on_gap(found, _NOT_HEARD if slot.is_belief else UNSAID)
        verdict = ", so yes" if found == item else ", so no"
        return slot.say(found) + verdict * (kind in _WHETHER)
    match kind:
        case Kind.WHO | Kind.WHO_LEAST:
            return _who(_WHO[kind], moment, speaker, item)
        case Kind.ORDER:
            return _order(moment, speaker)
        case Kind.PREFER:
            return _preference(moment.places(speaker), item, rival)
        case Kind.WHY:
            return _why(moment, speaker, item)
        case Kind.INTENT:
            return _intent(moment, speaker)
    revealed = moment.revealed(speaker)
    return questions.say_revealed(revealed) if revealed else None


def topic_of(answer: str, scenario: Scenario) -> Topic | None:
    """The set question whose answer would bear this one out."""
    if _ABOUT_BOTH.search(answer):
        return None
    if answer.endswith(UNSAID.removeprefix("{agent}")):
        return Topic.REVEALED
    if _ABOUT_AN_ORDER.match(answer):
        return Topic.ORDER
    return questions.topic_of(answer, scenario)


def _on_gap(gap: Gap, unsaid: str = UNSAID) -> str | None:
    return unsaid if gap is Gap.UNSAID else None


def _who(slot: _Slot, moment: Moment, speaker: int, item: str) -> str | None:
    """The first speaker always comes first, whichever the question names first."""
    names = ("{user}", "{agent}") if speaker else ("{agent}", "{user}")
    found = [slot.item(moment, side) for side in (0, 1)]
    if Gap.UNLABELLED in found:
        return None
    facts = (_SILENT if isinstance(own, Gap) else slot.say(own) for own in found)
    both = " and ".join(f.replace("{agent}", name) for f, name in zip(facts, names, strict=True))
    match [name for name, own in zip(names, found, strict=True) if own == item]:
        case []:
            return f"{both}, so {CANT_TELL if Gap.UNSAID in found else 'neither'}"
        case [name]:
            return f"{both}, so {name}"
    return f"{both}, so both"


def _order(moment: Moment, speaker: int) -> str | None:
    """Once any of it has come out, the rest is a best guess."""
    places, priorities = moment.places(speaker), moment.dialogue.priorities
    if set(places) == {Gap.UNSAID}:
        return UNSAID
    if not any(isinstance(place, Gap) for place in places):
        return questions.say_order(tuple(map(str, places)))
    if priorities and Gap.UNLABELLED not in places:
        return questions.say_order(priorities[speaker])
    return None


def _preference(places: list[Place], item: str, rival: str) -> str | None:
    if set(places) == {Gap.UNSAID}:
        return UNSAID
    for better, worse in ((item, rival), (rival, item)):
        if better == places[0] or worse == places[-1]:
            return f"{{agent}} prefers {better} to {worse}"
    return None


def _why(moment: Moment, speaker: int, item: str) -> str | None:
    """A reason that has none of the cues can't be told from no reason, and so is seldom taught."""
    places = moment.places(speaker)
    reasons = reasons_given(moment.dialogue, moment.turns, speaker, item)
    if reasons and item in places[:-1]:
        return f"{{agent}} needs {item} {reasons[0]}"
    is_unwanted = item == places[-1] or set(places) == {Gap.UNSAID}
    return UNSAID if not reasons and (is_unwanted or moment.is_terse(speaker)) else None


def _intent(moment: Moment, speaker: int) -> str | None:
    own = [turn for turn in moment.dialogue.turns[: moment.turns] if turn.speaker == speaker]
    if not own:
        return UNSAID
    return questions.say_intents(sorted(own[-1].intents)) if own[-1].intents else None
