"""The envelopes in which requests and replies cross between a supervisor and a worker process."""

import traceback
from dataclasses import dataclass

from tomviz.backends.memory import is_out_of_memory
from tomviz.backends.protocol import Priority, Request
from tomviz.errors import TomvizError


@dataclass(frozen=True)
class Ask:
    """`deaths` counts the processes that died with it, most likely for lack of memory."""

    id: int
    request: Request
    priority: Priority
    deaths: int = 0


@dataclass(frozen=True)
class Drop:
    """Nobody waits for that request any more."""

    id: int


@dataclass(frozen=True)
class Tell:
    """That request's Drafts, its reply, or the exception that ended it."""

    id: int
    content: object


def portable(error: Exception) -> Exception:
    """An error that the supervisor can unpickle without importing torch."""
    if isinstance(error, TomvizError):
        return TomvizError(str(error))
    if is_out_of_memory(error):
        return TomvizError("The model ran out of memory. Try a smaller one, or `--dtype bfloat16`.")
    return RuntimeError("".join(["The worker failed.\n", *traceback.format_exception(error)]))
