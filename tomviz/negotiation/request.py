"""What a user asks of a training run, and the command that repeats it."""

import shlex
from dataclasses import dataclass, field
from enum import StrEnum

from tomviz.results.jobs import Resumable
from tomviz.serving.protocol import Dtype, ModelSpec


class Part(StrEnum):
    READER = "reader"
    PRICES = "prices"
    AGENT = "agent"


@dataclass(frozen=True)
class TrainRequest(Resumable):
    """`limit` is the most dialogues to learn from."""

    kind = "train"

    part: Part
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None

    @property
    def command(self) -> str:
        return shlex.join(["tomviz", self.kind, self.part, *flags(self.model, limit=self.limit)])


def flags(model: ModelSpec, **others: object) -> list[str]:
    """The options of a command, without those that are None."""
    dtype = None if model.dtype == Dtype.FLOAT32 else model.dtype
    options = {"model": model.name, "dtype": dtype, **others}
    return [w for k, value in options.items() if value is not None for w in (f"--{k}", str(value))]
