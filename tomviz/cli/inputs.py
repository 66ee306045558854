"""Stops every command from saving over a file that it was given."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from itertools import permutations
from pathlib import Path

from tomviz.errors import TomvizError


def sparing_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """A command takes each place to save as a `Path`, which no other argument may also name."""

    @wraps(command)
    def checked(**arguments: object) -> None:
        for saved, given in permutations(_paths(arguments.values()), 2):
            if isinstance(saved, Path) and _replaces(saved, given):
                raise TomvizError(
                    f"Saving to {saved} would overwrite {given}, which the command was also "
                    "given. Choose another name."
                )
        command(**arguments)

    return checked


def _paths(arguments: Iterable[object]) -> Iterator[str | Path]:
    for value in arguments:
        values = value if isinstance(value, list) else [value]
        yield from (own for own in values if own and isinstance(own, str | Path))


def _replaces(saved: Path, given: str | Path) -> bool:
    """Whether it is the same file by any spelling or link, or a file in a folder that is read."""
    # Unlike pathlib's, these never raise on an unknown `~user` or an overlong name.
    target = os.path.realpath(saved)
    if isinstance(given, Path):
        return target == os.path.realpath(given)
    source = os.path.realpath(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111
    if not (os.path.isfile(target) and os.path.exists(source)):  # noqa: PTH110, PTH113
        return False
    return Path(target).samefile(source) or Path(target).is_relative_to(source)
