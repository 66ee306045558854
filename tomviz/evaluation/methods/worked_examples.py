"""The examples that a chain of thought is shown."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_FILE = Path(__file__).with_suffix(".toml")


@dataclass(frozen=True)
class WorkedExample:
    """It has a `question` and an `answer`, or else the `blanks` of its benchmark's one form."""

    context: str
    reasoning: str
    question: str = ""
    answer: str = ""
    blanks: str = ""

    @property
    def filling(self) -> list[str]:
        words = self.blanks.replace("|", " ").split()
        return ["Not Given" if word == "-" else word for word in words]


@cache
def worked_examples(benchmark: str) -> tuple[WorkedExample, ...]:
    return tuple(WorkedExample(**one) for one in tomllib.loads(_FILE.read_text("utf-8"))[benchmark])
