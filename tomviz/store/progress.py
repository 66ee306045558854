"""How far a long job is, and how long it has left."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float = 0.0
    seconds_left: float | None = None

    def __str__(self) -> str:
        if self.seconds_left is None:
            return self.stage
        minutes = round(self.seconds_left / 60)
        return f"{self.stage} · {f'about {minutes} min' if minutes else 'under a minute'} left"


Watch = Callable[[Progress], object]


class Meter:
    """Turns units of work into progress, and the recent pace into time left."""

    def __init__(self, report: Watch) -> None:
        self._report = report
        self._done = 0.0
        self._left = 1.0
        # A short window, because work that is already saved goes by in no time.
        self._marks = deque([(time.monotonic(), 0.0)], maxlen=12)

    def expect(self, units: float) -> None:
        """Say how much work is left, or correct the estimate."""
        self._left = units

    def skip(self, stage: str, units: float) -> None:
        """Count work that an earlier run saved, which says nothing of the pace."""
        self._marks.clear()
        self._marks.append((time.monotonic(), self._done + units))
        self.advance(stage, units)

    def advance(self, stage: str, units: float = 0.0) -> None:
        self._done += units
        self._left = max(self._left - units, 0.0)
        now, (then, done_then) = time.monotonic(), self._marks[0]
        self._marks.append((now, self._done))
        recent = self._done - done_then
        seconds_left = self._left * (now - then) / recent if recent else None
        self._report(Progress(stage, self._done / (self._done + self._left), seconds_left))
