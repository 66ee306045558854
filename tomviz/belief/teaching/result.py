"""A LoRA that teaches a model to answer questions about belief."""

from dataclasses import dataclass

import plotly.graph_objects as go

from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Schedule
from tomviz.core.style import loss_line
from tomviz.engine.adapter import Adapter
from tomviz.store.report import Report, Summary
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


class TeachingReport(Report[BeliefAdapter]):
    def summary(self) -> Summary:
        name, manifest = self.result.id, self.result.manifest
        line = f"{name}: from {manifest.stories} generated stories. Use it with --adapter belief."
        return {"id": name, "manifest": manifest}, [line, self.result.on_training]

    def figures(self) -> dict[str, go.Figure]:
        return {"Training": loss_line(self.result.manifest.losses)}
