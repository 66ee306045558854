"""A rewriter: a LoRA with which a small encoder tags the words that the PPT rewrite changes."""

from dataclasses import dataclass

import plotly.graph_objects as go

from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Schedule
from tomviz.core.style import loss_line
from tomviz.engine.adapter import Adapter
from tomviz.store.report import Report, Summary
from tomviz.store.result import KINDS


@dataclass(frozen=True)
class RewriterManifest:
    """`checksum` is of its lessons."""

    model: ModelInfo
    checksum: str
    command: str
    schedule: Schedule
    losses: tuple[float, ...]


@KINDS.add
@dataclass(frozen=True, eq=False)
class Rewriter(Adapter):
    kind, purpose = "rewriter", "retells a story from its protagonist's view"
    reporter = "tomviz.belief.rewrite.result:RewriterReport"
    peft_weights = None  # its head is no part of the model

    manifest: RewriterManifest

    @property
    def extent(self) -> tuple[float, ...]:
        return (self.manifest.schedule.steps,)


class RewriterReport(Report[Rewriter]):
    def summary(self) -> Summary:
        name, manifest = self.result.id, self.result.manifest
        line = f"{name}: from {manifest.schedule.steps} lessons."
        return {"id": name, "manifest": manifest}, [line, self.result.on_training]

    def figures(self) -> dict[str, go.Figure]:
        return {"Training": loss_line(self.result.manifest.losses)}
