"""A rewriter: a LoRA with which a small encoder tags the words that the PPT rewrite changes."""

from dataclasses import dataclass

from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Schedule
from tomviz.engine.adapter import Adapter, AdapterReport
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


class RewriterReport(AdapterReport):
    @property
    def source(self) -> str:
        return f"{self.result.manifest.schedule.steps} lessons."
