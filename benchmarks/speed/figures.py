"""Measuring time and memory, and stating a figure against its target."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
import psutil

from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Ids, Input
from tomviz.engine.protocol import Call

T = TypeVar("T")


@dataclass(frozen=True)
class Figure:
    """`name` is its key in JSON. A target is a bound on either side.

    One with a `column` is printed in a table, in the row of its `what`.
    """

    name: str
    what: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    column: str = ""

    def __str__(self) -> str:
        verdict = ""
        if self.at_least is not None:
            verdict = f"{'met' if self.value >= self.at_least else 'MISSED'}: ≥ {self.at_least:g}"
        elif self.at_most is not None:
            verdict = f"{'met' if self.value <= self.at_most else 'MISSED'}: ≤ {self.at_most:g}"
        return f"{self.what:<72}{self.value:>9.3g}  {verdict}".rstrip()


def lines_of(figures: Sequence[Figure]) -> list[str]:
    """Any table comes last."""
    lines, rows = [str(one) for one in figures if not one.column], dict[str, dict[str, str]]()
    for one in (one for one in figures if one.column):
        rows.setdefault(one.what, {})[one.column] = f"{one.value:.2f}"
    if rows:
        table = pd.DataFrame(list(rows.values()), list(rows)).rename_axis(columns="Seconds")
        lines.append(table.fillna("").to_string())
    return lines


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def in_worker(client: Client, function: str, *arguments: object) -> Any:
    """Have the worker run one of our `module:function`s, which needs torch and the model."""
    return client.call(Call(f"{__package__}.{function}", arguments))


@contextmanager
def watching_memory(pid: int, workers_own: bool = False) -> Iterator[list[float]]:
    """Gigabytes that the process and its children hold, sampled ten times a second.

    `workers_own` counts only the children, and not the files that they map.
    """
    process, samples, over = psutil.Process(pid), [], threading.Event()

    def sample() -> None:
        with suppress(psutil.NoSuchProcess):
            family = process.children() if workers_own else [process, *process.children()]
            held = [one.memory_info() for one in family]
            mapped = sum(getattr(own, "shared", 0) for own in held) if workers_own else 0
            samples.append((sum(own.rss for own in held) - mapped) / 1e9)

    def watch() -> None:
        while not over.wait(0.1):
            sample()

    sample()
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        over.set()


def one_pass(client: Client, ids: Ids) -> float:
    """Seconds, with nothing reused."""
    return timed(client.forward, Forward([Input(ids, [(0,)])], plain=True))[1]
