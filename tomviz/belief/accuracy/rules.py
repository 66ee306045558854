"""Three rules that answer with no model, to show what a story's wording alone gives away."""

import re
from collections.abc import Iterable, Sequence

from tomviz.belief.readouts import EMPTY_WORDS
from tomviz.belief.stories.story import Vignette

_NEGATION = re.compile(
    r"\b(?:no|not|never|cannot|nobody|nothing|none|neither|nor|without|unaware)\b|n['’]t\b"
)


def choices_by_rule(vignette: Vignette) -> dict[str, int]:
    """The answer that each of RULES gives, by its place among the vignette's whole answers.

    An answer that is never mentioned loses to any that is. A tie goes to the first in the alphabet,
    so that the order of the answers, which gives the right one away, plays no part.
    """
    story = vignette.story.casefold()
    answers = [one.casefold().rstrip(".") for one in vignette.whole_answers]
    mentions = {one: found for one in answers if (found := _mentions(one, answers, story))}
    candidates = sorted(mentions or answers)
    first = answers.index(min(candidates, key=lambda one: mentions.get(one, [0])[0]))
    last = answers.index(max(candidates, key=lambda one: mentions.get(one, [0])[-1]))
    return {"first": first, "last": last, "negation": first if _NEGATION.search(story) else last}


def _mentions(answer: str, answers: Sequence[str], story: str) -> list[int]:
    """Where the story has the whole answer, or failing that, any word that no other answer has."""
    shared = {word for other in answers if other != answer for word in re.findall(r"\w+", other)}
    own_words = set(re.findall(r"\w+", answer)) - shared - EMPTY_WORDS
    return _places([answer], story) or _places(own_words, story)


def _places(phrases: Iterable[str], story: str) -> list[int]:
    patterns = (rf"(?<!\w){re.escape(one)}(?!\w)" for one in phrases)
    return sorted(found.start() for own in patterns for found in re.finditer(own, story))
