"""Checking what a caller passes in."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import FunctionType, NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from tomviz.belief.stories.reader import parse_stories
from tomviz.belief.stories.records import as_json
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.errors import TomvizError

_Choice = TypeVar("_Choice", bound=StrEnum)
_Public = TypeVar("_Public", bound=Callable[..., Any])

_ALSO_TAKEN: dict[type, type] = {int: Integral, float: Real, Path: PathLike, Sequence: Iterable}
_NAMES: dict[type, str] = {
    **dict.fromkeys([list, Sequence, Iterable], "a list"),
    **dict.fromkeys([dict, Mapping], "a dict"),
    str: "a text",
    int: "a whole number",
    float: "a number",
    NoneType: "None",
}
_ADVICE = {Story: "Make one with `api.Story`, or give any prompts to `run` or `patch`."}


def checked(stories: Sequence[Story]) -> tuple[Story, ...]:
    """Tidied and checked as a file's would be."""
    stories = list(stories)
    if not all(isinstance(story, Story) for story in stories):
        raise TomvizError(f"Each of the stories must be a Story. {_ADVICE[Story]}")
    return parse_stories(as_json(StorySet("", Condition.FORWARD_BELIEF, tuple(stories))))


def checked_seed(seed: int) -> int:
    if not 0 <= seed < 2**32:
        raise TomvizError(f"The seed must be from 0 to {2**32 - 1}.")
    return int(seed)


def check_counts(**counts: int | None) -> None:
    """The limits are the commands' own."""
    for name, count in counts.items():
        most = 256 if name == "rank" else 10**6
        if count is not None and not 1 <= count <= most:
            raise TomvizError(f"`{name}` must be from 1 to {most:,}, and not {count}.")


def one_of(choices: type[_Choice], name: str) -> _Choice:
    try:
        return choices(name.lower())
    except ValueError as error:
        raise TomvizError(f"{name!r} isn't one of {', '.join(choices)}.") from error


def typed(public: _Public) -> _Public:
    """Have a function, or a class's methods, refuse an argument that its annotation rules out.

    Only the outermost type is checked, and any number or collection of the right kind passes.
    """
    if isinstance(public, type):
        for name, method in list(vars(public).items()):
            if isinstance(method, FunctionType) and not name.startswith("_"):
                setattr(public, name, typed(method))
        return public

    @wraps(public)
    def call(*args: Any, **kwargs: Any) -> Any:
        signature = inspect.signature(public, eval_str=True)
        for name, given in signature.bind(*args, **kwargs).arguments.items():
            parameter = signature.parameters[name]
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                _check_type(f"`{public.__name__}` takes", name, value, parameter.annotation)
        return public(*args, **kwargs)

    return cast(_Public, call)


def _check_type(taker: str, name: str, value: object, annotation: Any) -> None:
    if annotation in (inspect.Parameter.empty, Any):
        return
    choices = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kinds = [get_origin(choice) or choice for choice in choices]
    if not isinstance(value, tuple(_ALSO_TAKEN.get(kind, kind) for kind in kinds)):
        named = (_NAMES.get(kind, f"a {kind.__name__}") for kind in kinds if kind is not NoneType)
        raise TomvizError(
            f"{taker} {' or '.join(dict.fromkeys(named))} as `{name}`, and not "
            f"{_NAMES.get(type(value), type(value).__name__)}. {_ADVICE.get(kinds[0], '')}".strip()
        )
