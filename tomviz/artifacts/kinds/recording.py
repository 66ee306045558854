"""Real runs of the tour, kept to be replayed where there is no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tomviz.artifacts import files
from tomviz.artifacts.kinds.study import Version
from tomviz.artifacts.model import ModelInfo
from tomviz.data.dialogues import Item
from tomviz.data.stories import Story

_FORMAT = 1


@dataclass(frozen=True)
class Nudge:
    """The share of the answer if noticed, under the edit, its control and a random edit."""

    edit: float
    control: float
    random: float


@dataclass(frozen=True)
class Flip:
    """One story's answers, and its edits at `layer` from none to the hardest.

    Every pair is (if noticed, if missed): the answers' `labels`, the story `retold` from the
    inside, and each version's probabilities.
    """

    story: Story
    layer: int
    labels: tuple[str, str]
    retold: tuple[str, str]
    answers: Mapping[Version, tuple[float, float]]
    nudges: tuple[Nudge, ...]


@dataclass(frozen=True)
class Exchange:
    """What an agent that is steered to want an item makes of the last of the user's `lines`."""

    lines: tuple[str, ...]
    wants: Item
    reads: Item | None
    plain: str
    steered: str
    random: str


@dataclass(frozen=True)
class RecordingManifest:
    model: ModelInfo
    command: str
    study: str
    flip: Flip
    exchanges: tuple[Exchange, ...]


@dataclass(frozen=True, eq=False)
class Recording:
    kind: ClassVar[str] = "tour"

    folder: Path
    manifest: RecordingManifest


def save_recording(recording: Recording) -> None:
    files.write_bundle(recording.folder, _FORMAT, recording.manifest, {})


def load_recording(folder: Path) -> Recording:
    return Recording(folder, files.read_manifest(folder, _FORMAT, RecordingManifest))
