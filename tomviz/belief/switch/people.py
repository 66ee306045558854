"""Where a person is named, and a story's question put about someone else."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace

from tomviz.belief.stories.story import Story
from tomviz.engine.protocol import Prompt

OTHER_COLUMN = "other"
"""A story's own column that names a second person."""


def naming(prompt: Prompt, person: str) -> tuple[int, ...]:
    """Every token that spells some of the person's name, whatever is asked."""
    spans = (found.span() for found in _name(person).finditer(prompt.text))
    each = (range(bisect_right(prompt.ends, a), bisect_left(prompt.ends, b) + 1) for a, b in spans)
    return tuple(token for own in each for token in own)


def is_named(story: Story, person: str) -> bool:
    """After either ending."""
    versions = (story.false_belief, story.true_belief)
    return bool(person.strip()) and all(_name(person).search(own.story) for own in versions)


def about(story: Story, person: str) -> Story | None:
    """The same story, asking about them. None unless its question is about the protagonist."""
    if person == story.protagonist:
        return story
    name = _name(story.protagonist)
    if not (person and name.search(story.question)) or _name(person).search(story.question):
        return None
    asked = (story.question, *story.true_belief.choices)
    question, new, old = (name.sub(lambda _: person, own) for own in asked)
    return replace(
        story,
        protagonist=person,
        question=question,
        answer_if_noticed=new,
        answer_if_missed=old,
        other_answers=(),
    )


def second_person(story: Story) -> str:
    """Blank if the story names none."""
    return story.own_columns.get(OTHER_COLUMN, "").strip()


def _name(person: str) -> re.Pattern[str]:
    """ "The nurse" may start with either case, where "Will" may not."""
    article, rest = re.split(r"(?i)(?<=^the)(?= )|^(?!the )", person, maxsplit=1)
    return re.compile(rf"(?<!\w)(?i:{article}){re.escape(rest)}(?!\w)")
