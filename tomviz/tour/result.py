"""Real runs of the tour, kept to be replayed where there is no model."""

from collections.abc import Mapping
from dataclasses import dataclass

from tomviz.belief.result import Version
from tomviz.belief.stories.story import Story
from tomviz.core.model import ModelInfo
from tomviz.store.report import Report, Summary
from tomviz.store.result import KINDS, Result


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
    answers: Mapping[Version, tuple[float, ...]]
    nudges: tuple[Nudge, ...]


@dataclass(frozen=True)
class Taught:
    """The taught model on the same story. At each push of its switch, from none, `pushes` has the
    share of the answer if noticed, and that share under a random push."""

    answers: Mapping[Version, tuple[float, ...]]
    pushes: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Exchange:
    """What an agent that is steered to want an item makes of the last of the user's `lines`."""

    lines: tuple[str, ...]
    wants: str
    reads: str | None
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
    taught: Taught | None = None


@KINDS.add
class Recording(Result):
    kind, format = "tour", 2  # which added `taught`
    reporter = "tomviz.tour.result:RecordingReport"
    manifest: RecordingManifest


class RecordingReport(Report[Recording]):
    def summary(self) -> Summary:
        name, manifest = self.result.id, self.result.manifest
        line = f"{name}: {manifest.flip.story.id}, and {len(manifest.exchanges)} exchanges"
        return {"id": name, "manifest": manifest}, [line]
