"""What a user asks of a long job, and the command that repeats it."""

import inspect
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from tomviz.artifacts.files import checksum_of
from tomviz.artifacts.jobs import Resumable
from tomviz.artifacts.kinds import accuracy, study
from tomviz.backends.protocol import ModelSpec
from tomviz.data.stories import Condition
from tomviz.errors import TomvizError
from tomviz.perspective.readouts import READOUTS
from tomviz.runtime.flags import flags


@dataclass(frozen=True)
class JobRequest(Resumable):
    """A `readout` of None lets the model's letter bias decide."""

    stories: str
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    readout: str | None = None

    @property
    def command(self) -> str:
        options = {name: value for name, value in self._options().items() if value}
        return shlex.join(["tomviz", self.kind, self.stories, *flags(self.model, **options)])

    def plugin_checksums(self, *used: object) -> list[str]:
        """Of the plugins that its readout and the rest come from, for the result's id to cover."""
        classes = map(type, [READOUTS.find(self.readout), *used] if self.readout else used)
        plugged_in = (own for own in classes if not own.__module__.startswith("tomviz."))
        return [checksum_of(Path(inspect.getfile(own))) for own in plugged_in]

    def _options(self) -> dict[str, object]:
        """Each option's value, or something false where it is the default."""
        return {"limit": self.limit, "readout": self.readout}


@dataclass(frozen=True)
class AccuracyRequest(JobRequest):
    kind = accuracy.Accuracy.kind


@dataclass(frozen=True)
class StudyRequest(JobRequest):
    """`layers` of None means every layer."""

    kind = study.Study.kind

    condition: Condition = Condition.FORWARD_BELIEF
    layers: tuple[int, ...] | None = None
    service_model: str | None = None
    seed: int = 0

    def _options(self) -> dict[str, object]:
        return super()._options() | {
            "condition": self.condition != Condition.FORWARD_BELIEF and self.condition,
            "layers": ",".join(map(str, self.layers or ())),
            "service_model": self.service_model,
            "seed": self.seed,
        }


def parse_layers(text: str | None) -> tuple[int, ...] | None:
    """Layer numbers separated by commas or spaces. Blank means every layer."""
    words = (text or "").replace(",", " ").split()
    if not all(word.isdecimal() and len(word) < 5 for word in words):
        raise TomvizError(f"Give layers as numbers from 0, such as 3,7, and not as {text!r}.")
    return tuple(sorted(set(map(int, words)))) or None
