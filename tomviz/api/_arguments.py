"""Checking what a caller passes in."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TypeVar

from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.story_files import parse_stories
from tomviz.data.story_records import as_json
from tomviz.errors import TomvizError

_Choice = TypeVar("_Choice", bound=StrEnum)


def checked(stories: Sequence[Story]) -> tuple[Story, ...]:
    """Tidied and checked as a file's would be."""
    return parse_stories(as_json(StorySet("", Condition.FORWARD_BELIEF, tuple(stories))))


def one_of(choices: type[_Choice], name: str) -> _Choice:
    try:
        return choices(name.lower())
    except ValueError as error:
        raise TomvizError(f"{name!r} isn't one of {', '.join(choices)}.") from error
