"""Turning a question about someone's belief or search into one about how things are.

It is the switch's control for changing the facts. No teaching story uses its wording, so a taught
model can't tell it from a question about belief by its words alone.
"""

import re
from dataclasses import replace

from tomviz.belief.stories.story import Story

WORDING = "Going by the facts at the end of the story, say {}."

_BELIEVE = r"(?:believe|think|assume|suppose|imagine|know)"
_BELIEVES = rf"(?:{_BELIEVE}s?|believed|thought|assumed|supposed|imagined|knew)"
_THAT = r" (?!(?:about|of|in|how|nothing)\b)(?:that )?"
_SEEKS = (
    r"(?:look(?:s|ed)?|search(?:es|ed)?|hunt(?:s|ed)?|check(?:s|ed)?|find|fetch|get)(?: first)?"
)
_PLACE = r"(?:in|inside|on|under|underneath|behind|at|by|beside|near|next to)\b.+?"

_MIND = re.compile(
    rf"\b{_BELIEVES}\b|\b(?:beliefs?|expects?|(?:will|would) (?:look|search))\b", re.I
)
_ASKS_BELIEF = re.compile(
    rf"(?:(?P<which>(?:where|what|when|who|which|how)\b.*?) )??(?:do|does|did|will|would) "
    rf".+? {_BELIEVE}{_THAT}(?P<fact>.+)",
    re.I,
)
_ASKS_PLACE = re.compile(rf".*\bwhere .+? {_SEEKS}(?: (?:for )?(?P<thing>.+?))??(?: first)?", re.I)
_STATES_BELIEF = re.compile(rf".+? {_BELIEVES}{_THAT}(.+)")
_SECOND_BELIEVER = re.compile(r"^.+ (?:believes|believed|thinks|thought) (?:that )?")
_STATES_SEARCH = re.compile(
    rf".+? {_SEEKS} (?:(?:for )?(?P<thing>.+?) )??(?P<place>{_PLACE})"
    r"(?: for (?P<sought>.+?))?(?: first)?"
)
_LATER = re.compile(r",? (?:when|after|once) \S+ \S+.*")


def about_the_world(story: Story) -> Story | None:
    """The same story, asking how things really are. None if its words don't say what is believed.

    "What will Ada do?" is such a question, unless both answers have her look for something.
    """
    question = story.question.rstrip(" ?.")
    answers = [answer.rstrip(" .") for answer in story.true_belief.choices]
    found = _of_search(story.protagonist, question, answers) or _of_belief(question, answers)
    if not found:
        return None
    asked, (new, old) = found
    if new == old or any(map(_MIND.search, (asked, new, old))):
        return None
    return replace(
        story,
        question=WORDING.format(asked),
        answer_if_noticed=_sentence(new),
        answer_if_missed=_sentence(old),
        other_answers=(),
    )


def _of_belief(question: str, answers: list[str]) -> tuple[str, list[str]] | None:
    stated = [_STATES_BELIEF.fullmatch(answer) for answer in answers]
    facts = [one[1] if one else answer for one, answer in zip(stated, answers, strict=True)]
    facts = [_SECOND_BELIEVER.sub("", fact) for fact in facts]
    asked = _ASKS_BELIEF.fullmatch(question)
    if asked and not _MIND.search(fact := _SECOND_BELIEVER.sub("", asked["fact"])):
        which = asked["which"] or "whether"
        return f"{which[0].lower()}{which[1:]} {fact}", facts
    return ("how things stand", facts) if all(stated) else None


def _of_search(who: str, question: str, answers: list[str]) -> tuple[str, list[str]] | None:
    asked = _ASKS_PLACE.fullmatch(_LATER.sub("", question))
    searches = list(filter(None, map(_STATES_SEARCH.fullmatch, answers)))
    things = {one["thing"] or one["sought"] for one in searches} - {None}
    places = [one["place"] for one in searches] or answers
    if len(places) < len(answers) or len(things) > 1 or not (asked or things):
        return None
    if not searches and any(map(_STATES_BELIEF.fullmatch, answers)):
        return None
    thing = (asked and asked["thing"]) or next(iter(things), f"the thing that {who} is after")
    return f"where {thing} can be found", places


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
