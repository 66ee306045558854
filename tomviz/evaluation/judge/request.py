"""What a user asks to have judged, and the command that repeats it."""

import shlex
from dataclasses import dataclass, field

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import flags
from tomviz.store.jobs import Resumable

PER_LABEL = 36


@dataclass(frozen=True)
class JudgeRequest(Resumable):
    """`judges` are a service's models. With none, the proxy judges."""

    kind = "judge"

    model: ModelSpec = field(default_factory=ModelSpec)
    per_label: int = PER_LABEL
    judges: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        panel = [word for judge in self.judges for word in ("--judge", judge)]
        options = flags(self.model, per_label=self.per_label)
        return shlex.join(["tomviz", self.kind, *options, *panel])
