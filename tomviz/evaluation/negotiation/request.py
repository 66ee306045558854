"""What a user asks to have scored, and the command that repeats it."""

import shlex
from dataclasses import dataclass, field

from tomviz.artifacts.jobs import Resumable
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.benchmark_run import Method
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.backends.protocol import ModelSpec
from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Split
from tomviz.data.hints import load_hints
from tomviz.errors import TomvizError
from tomviz.runtime.flags import flags
from tomviz.steering.vectors import SteeringSettings


def methods_for(task: Task) -> tuple[Method, ...]:
    """The first is the default."""
    if task is Task.STEERING:
        return (Method.DIALS,)
    return (Method.PROBE,) if task is Task.HINTS else (Method.PROBE, Method.LATENTQA)


@dataclass(frozen=True)
class EvalRequest(Resumable):
    """Only steering has a `strength`, and a validation split on which to choose it."""

    kind = "eval"

    task: Task
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    split: Split = Split.TEST
    strength: float | None = None
    method: Method | None = None

    def __post_init__(self) -> None:
        if self.method not in (None, *(methods := methods_for(self.task))):
            raise TomvizError(
                f"The method for {self.task} is {' or '.join(methods)}, not {self.method}."
            )
        if self.task is not Task.STEERING and self.strength is not None:
            raise TomvizError(f"Only steering has a strength, and {self.task} has none.")
        if self.strength is not None:
            SteeringSettings(strength=self.strength)  # refuses one that is out of range

    @property
    def part(self) -> type[Agent | Probes | PriceProbes | Decoder]:
        if self.method is Method.LATENTQA:
            return Decoder
        if self.task is Task.STEERING:
            return Agent
        return PriceProbes if self.task is Task.CRAIGSLIST else Probes

    @property
    def command(self) -> str:
        split = None if self.split is Split.TEST else self.split
        method = self.method if self.method is Method.LATENTQA else None
        options = flags(
            self.model, method=method, limit=self.limit, split=split, strength=self.strength
        )
        survey = ["--by-layer"] if self.task is Task.NEGOTIATIONTOM else []
        return shlex.join(["tomviz", self.kind, self.task, *options, *survey])

    def dialogues(self) -> list[Dialogue]:
        if self.task is Task.STEERING:
            return corpus.campsite(self.split, limit=self.limit)
        if self.task is Task.HINTS and self.split is not Split.VALID:
            return load_hints(self.split)[: self.limit]
        found = (
            [] if self.task is Task.HINTS else corpus.published(self.task, self.split, self.limit)
        )
        if not found:
            raise TomvizError(f"There is no {self.split} split of {self.task} to score on.")
        return found
