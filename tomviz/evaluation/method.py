"""A way of answering tasks. A new method is one subclass of `Method`, added to `METHODS`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from tomviz.engine.run import Run
from tomviz.evaluation.task import Benchmark, Response, Task
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.parts.result import TrainedPart
from tomviz.registry import Registry
from tomviz.store.progress import Meter

if TYPE_CHECKING:
    from tomviz.evaluation.request import EvalRequest

METHODS: Registry["Method"] = Registry("method", "tomviz.evaluation.methods")

Part = TypeVar("Part")
Done = TypeVar("Done")

Scored = tuple[pd.DataFrame, pd.DataFrame | None]
"""A scorecard's figures and replies."""


@dataclass(frozen=True)
class Evaluation:
    """What a method works with. `run.client` is the model, and `trained` is what it `needs`."""

    request: "EvalRequest"
    run: Run
    trained: Any = None

    def each(
        self,
        stage: str,
        work: Callable[[Part], Done],
        parts: Sequence[Part],
        size: Callable[[Part], int] = lambda _: 1,
    ) -> list[Done]:
        """The work on each part, shared out over any cluster. It reports progress, and can stop."""
        run, meter, done = self.run, Meter(self.run.report), []
        meter.expect(sum(map(size, parts)))
        outcomes = run.client.map(work, parts) if run.worker else map(work, parts)
        for part, outcome in zip(parts, outcomes, strict=True):
            done.append(outcome)
            meter.advance(stage, size(part))
        return done


@dataclass(frozen=True)
class Answerer:
    """`respond` answers each prompt of a `Case`. `notes` are shown beside its scores.

    `lora` is the file of any that it trained, which the result keeps.
    """

    respond: Callable[[Any], Sequence[Response]]
    notes: Sequence[str] = ()
    lora: Path | None = None


class Method:
    """A subclass needs only `answerer`. Raise `version` when a change alters its answers.

    `options` are those of `steps`, `service_model` and `strength` that it takes.
    """

    name: str
    title: str
    version = 1
    uses_model = True
    learns = False
    options: Collection[str] = ()

    def answers(self, task: Benchmark) -> bool:
        return True

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        """It is called once for a run, so this is where a method learns or loads."""
        raise NotImplementedError

    def needs(self, task: Task) -> type[TrainedPart] | None:
        """The kind of part that must be trained first. Only such a method has a scorecard."""
        return None

    def scorecard(self, task: Any, evaluation: Evaluation, test: Sequence[Dialogue]) -> Scored:
        raise NotImplementedError
