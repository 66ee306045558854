"""A LoRA that teaches a model to track a character's belief."""

from dataclasses import dataclass
from pathlib import Path

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.recipes import Schedule


@dataclass(frozen=True)
class BeliefManifest:
    """`checksum` is of the `stories` that it learned from. `losses` are means by checkpoint.

    `schedule` is the first stage's, and `refining` the second's.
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
class BeliefAdapter(Artifact):
    kind = "belief"
    arrays = ("weights",)

    manifest: BeliefManifest

    @property
    def weights(self) -> Path:
        return self.array_file("weights")
