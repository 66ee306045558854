"""What a user asks to have answered, and the command that repeats it."""

import shlex
from dataclasses import dataclass, field

from tomviz.artifacts.jobs import Resumable
from tomviz.artifacts.kinds.benchmark_run import Method
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.probes import Probes
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.backends.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.runtime.flags import flags

TASKS = (Task.NEGOTIATIONTOM, Task.FANTOM)
METHODS = tuple(method for method in Method if method is not Method.DIALS)


@dataclass(frozen=True)
class AnswerRequest(Resumable):
    """`limit` is the most conversations to answer, and `steps` a LoRA's training for this run."""

    kind = "answer"

    task: Task
    method: Method
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    steps: int | None = None
    service_model: str | None = None
    train_on_fantom: bool = False

    def __post_init__(self) -> None:
        learns_fantom = self.task is Task.FANTOM and self.method.is_trained
        if self.method not in METHODS:
            raise TomvizError(f"The method for {self.task} is one of {', '.join(METHODS)}.")
        if learns_fantom and not self.train_on_fantom:
            raise TomvizError(
                f"FANToM's authors ask that it be used only for evaluation, and {self.method} "
                "would train on it. If you mean to, add --train-on-fantom."
            )
        if self.train_on_fantom and not learns_fantom:
            raise TomvizError("Only fantom's probe, latentqa and finetune take --train-on-fantom.")
        if self.steps and (self.part or self.method not in (Method.LATENTQA, Method.FINETUNE)):
            raise TomvizError("Only finetune, and latentqa on fantom, take --steps.")
        if self.service_model is not None and not self.method.is_prompted:
            raise TomvizError("A service can only be prompted. Add --method direct or cot.")

    @property
    def part(self) -> type[Probes | Decoder] | None:
        parts: dict[Method, type[Probes | Decoder]]
        parts = {Method.PROBE: Probes, Method.LATENTQA: Decoder}
        return parts.get(self.method) if self.task is Task.NEGOTIATIONTOM else None

    @property
    def is_local(self) -> bool:
        """Whether `model` gives the answers."""
        return not (self.method.is_baseline or self.service_model)

    @property
    def needs_worker(self) -> bool:
        """FANToM's free answers are marked by an embedder, which runs there."""
        return self.is_local or self.task is Task.FANTOM

    @property
    def command(self) -> str:
        options = flags(
            self.model if self.is_local else None,
            method=self.method,
            service_model=self.service_model,
            limit=self.limit,
            steps=self.steps,
        )
        consent = ["--train-on-fantom"] if self.train_on_fantom else []
        return shlex.join(["tomviz", "eval", self.task, *options, *consent])
