"""A LoRA that teaches a model to answer questions about belief."""

from dataclasses import dataclass

from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Schedule
from tomviz.engine.adapter import Adapter, AdapterReport
from tomviz.store.result import KINDS


@dataclass(frozen=True)
class BeliefManifest:
    """`checksum` is of the `stories` that it learned from. `losses` are means by checkpoint.

    `refining` is the schedule of the steps that follow `schedule`'s, if there are any.
    """

    model: ModelInfo
    checksum: str
    command: str
    stories: int
    schedule: Schedule
    layers: tuple[int, ...]
    losses: tuple[float, ...]
    refining: Schedule | None = None


@KINDS.add
@dataclass(frozen=True, eq=False)
class BeliefAdapter(Adapter):
    kind, purpose = "belief", "teaches the model to answer questions about belief"
    reporter = "tomviz.belief.teaching.result:TeachingReport"

    manifest: BeliefManifest

    @property
    def extent(self) -> tuple[float, ...]:
        return (self.manifest.schedule.steps,)


class TeachingReport(AdapterReport):
    @property
    def source(self) -> str:
        return f"{self.result.manifest.stories} generated stories. Use it with --adapter belief."
