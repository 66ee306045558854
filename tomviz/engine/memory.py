"""Fitting a pass into memory: one that runs out is tried again with half as many rows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import psutil

T = TypeVar("T")

_OUT_OF_MEMORY = re.compile(
    r"out ?of ?memory|std::bad_alloc|can't allocate memory"
    r"|not enough memory|bad allocation"  # on Windows
    r"|invalid buffer size|insufficient memory|failed to allocate",  # on Apple's GPUs
    re.IGNORECASE,
)


def is_out_of_memory(error: BaseException) -> bool:
    """The errors of Python and of each device's allocator share no class."""
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


@dataclass
class BatchSizer:
    """`halvings` counts how often memory has run out, and every size is halved that often."""

    halvings: int = 0

    def fit(self, rows: int, work: Callable[[int], T]) -> T:
        """`work(n)`, for the most rows up to `rows` that fit. Failing must change nothing."""
        while True:
            size = max(rows >> self.halvings, 1)
            try:
                return work(size)
            except (MemoryError, RuntimeError) as error:
                if size == 1 or not is_out_of_memory(error):
                    raise
            self.halvings += 1

    def batches(self, count: int, rows: int, work: Callable[[slice], T]) -> Iterator[T]:
        """`work` on each run of `range(count)`, at most `rows` at a time."""

        def take(start: int, size: int) -> tuple[int, T]:
            stop = min(start + size, count)
            return stop, work(slice(start, stop))

        done = 0
        while done < count:
            done, result = self.fit(min(rows, count), partial(take, done))
            yield result


def release_gaps() -> None:
    """Loading a large model, or running it, leaves up to a gigabyte of gaps in the heap."""
    if hasattr(psutil, "heap_trim"):  # not every C library can
        psutil.heap_trim()
