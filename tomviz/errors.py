"""The failures that a user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager


class TomvizError(Exception):
    """A failure whose message names the cause and the next step, shown without a traceback."""


class MissingError(TomvizError):
    """A result is needed that hasn't been computed or trained."""


class UnsupportedError(TomvizError):
    """A file is whole, but it takes a later tomviz or a plugin to open."""


@contextmanager
def prefixed(words: str) -> Iterator[None]:
    """Say where a fault was found, before its message."""
    try:
        yield
    except TomvizError as error:
        error.args = (f"{words} {error}",)
        raise
