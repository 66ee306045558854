"""What a user asks to have evaluated, and the command that repeats it."""

import shlex
from dataclasses import dataclass, field

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import flags
from tomviz.errors import TomvizError
from tomviz.evaluation.method import METHODS, Method
from tomviz.evaluation.task import TASKS, Benchmark, Case, DialogueTask, Task
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.parts.result import TrainedPart
from tomviz.negotiation.steering import DEFAULT_STRENGTH, SteeringSettings
from tomviz.store.jobs import Resumable


@dataclass(frozen=True)
class EvalRequest(Resumable):
    """A method's answers to a benchmark, or else the scorecard of a trained part.

    A task that has both gives its scorecard `by_layer`. `limit` is the most conversations to test
    on, and `steps` a LoRA's training for this run. A `strength` is chosen on the validation split.
    """

    kind = "eval"

    task: str
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    method: str | None = None
    by_layer: bool = False
    split: Split = Split.TEST
    strength: float | None = None
    steps: int | None = None
    service_model: str | None = None
    train_on_fantom: bool = False

    def __post_init__(self) -> None:
        task, method, fitting = self.the_task, self.the_method, self.fitting_methods
        # It is the same job whether or not the default method is named.
        object.__setattr__(self, "method", method.name)
        learns_fantom = task.name == "fantom" and method.learns
        if self.by_layer and not isinstance(task, DialogueTask):
            raise TomvizError(f"{task.name} isn't scored by layer.")
        if self.benchmark and (self.strength is not None or self.split is not Split.TEST):
            raise TomvizError(f"{task.name} is answered on its test split, and has no strength.")
        if not self.benchmark and (self.steps or self.service_model or self.train_on_fantom):
            raise TomvizError("This scores what is already trained, on a local model.")
        if method.name not in fitting:
            choice = f"one of {', '.join(fitting)}" if fitting[2:] else " or ".join(fitting)
            raise TomvizError(f"The method for {task.name} is {choice}, not {method.name}.")
        if learns_fantom and not self.train_on_fantom:
            raise TomvizError(
                f"FANToM's authors ask that it be used only for evaluation, and {method.name} "
                "would train on it. If you mean to, add --train-on-fantom."
            )
        if self.train_on_fantom and not learns_fantom:
            raise TomvizError("Only fantom's probe, latentqa and finetune take --train-on-fantom.")
        if self.steps and (self.needs or "steps" not in method.options):
            raise TomvizError("Only finetune, and latentqa on fantom, take --steps.")
        if self.service_model is not None and "service_model" not in method.options:
            raise TomvizError("A service can only be prompted. Add --method direct or cot.")
        if self.strength is not None:
            if "strength" not in method.options:
                raise TomvizError(f"Only steering has a strength, and {task.name} has none.")
            SteeringSettings(strength=self.strength)  # refuses one that is out of range

    @property
    def the_task(self) -> Task:
        return TASKS.find(self.task)

    @property
    def the_method(self) -> Method:
        return METHODS.find(self.method or self.the_task.default_method)

    @property
    def the_strength(self) -> float | None:
        usual = DEFAULT_STRENGTH if "strength" in self.the_method.options else None
        return usual if self.strength is None else self.strength

    @property
    def benchmark(self) -> Benchmark | None:
        """The task, if the method is to answer it in words."""
        task = self.the_task
        return task if isinstance(task, Benchmark) and task.answered and not self.by_layer else None

    @property
    def fitting_methods(self) -> list[str]:
        if benchmark := self.benchmark:
            return [name for name, method in METHODS.items() if method.answers(benchmark)]
        return [name for name, method in METHODS.items() if method.needs(self.the_task)]

    @property
    def needs(self) -> type[TrainedPart] | None:
        return self.the_method.needs(self.the_task)

    @property
    def is_local(self) -> bool:
        """Whether `model` gives the answers."""
        return self.the_method.uses_model and not self.service_model

    @property
    def needs_worker(self) -> bool:
        return self.is_local or bool(self.benchmark and self.benchmark.needs_embedder)

    @property
    def command(self) -> str:
        task, method = self.the_task, self.the_method.name
        options = flags(
            self.model if self.is_local else None,
            method=method if self.benchmark or method != task.default_method else None,
            service_model=self.service_model,
            limit=self.limit,
            steps=self.steps,
            split=None if self.split is Split.TEST else self.split,
            strength=self.strength,
        )
        options += ["--train-on-fantom"] * self.train_on_fantom
        options += ["--by-layer"] * (
            self.by_layer and isinstance(task, Benchmark) and task.answered
        )
        return shlex.join(["tomviz", self.kind, task.name, *options])

    def cases(self) -> list[Case]:
        task = self.the_task
        if self.benchmark:
            found = self.benchmark.sample(self.limit)
        else:
            assert isinstance(task, DialogueTask)
            found = [Case(d.id, (), (), d) for d in task.dialogues(self.split, self.limit)]
        if not found:
            raise TomvizError(f"There is no {self.split} split of {task.name} to score on.")
        return found
