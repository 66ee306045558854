"""What every job on a set of stories is asked, and how it comes by its result."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tomviz.belief.readouts import READOUTS
from tomviz.core.model import short_name
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import Produced, Run, command_of, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.storage import checksum_of
from tomviz.store.jobs import HopelessError, Resumable
from tomviz.store.progress import Watch


@dataclass(frozen=True)
class JobRequest(Resumable):
    """A `readout` of None lets the model's letter bias decide."""

    stories: str
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    readout: str | None = None

    @property
    def command(self) -> str:
        return command_of(self, self.kind, self.stories)

    def produce(
        self,
        kind: type[Produced],
        inputs: Sequence[object],
        compute: Callable[[Run], None],
        worker: Worker,
        watch: Watch | None,
    ) -> Produced:
        """Run the job, resume it, or return its result if one has the same model and `inputs`."""
        with running(self, worker, watch) as run:
            folder = kind.folder_for(self.stories, run.model, *inputs, *self.plugin_checksums())
            return run.produce(kind, folder, partial(compute, run))

    def plugin_checksums(self, *used: object) -> list[str]:
        """Of the plugins that its readout and the rest come from, for the result's id to cover."""
        classes = map(type, [READOUTS.find(self.readout), *used] if self.readout else used)
        plugged_in = (own for own in classes if not own.__module__.startswith("tomviz."))
        return [checksum_of(Path(inspect.getfile(own))) for own in plugged_in]


def parse_layers(text: str | None) -> tuple[int, ...] | None:
    """Layer numbers separated by commas or spaces. Blank means every layer."""
    words = (text or "").replace(",", " ").split()
    if not all(word.isdecimal() and len(word) < 5 for word in words):
        raise TomvizError(f"Give layers as numbers from 0, such as 3,7, and not as {text!r}.")
    return tuple(sorted(set(map(int, words)))) or None


def checked_layers(layers: Sequence[int] | None, n_layers: int, model: str) -> Sequence[int]:
    """Those that were asked for, or else all."""
    if layers and not 0 <= min(layers) <= max(layers) < n_layers:
        name, wrong = short_name(model), min(layers) if min(layers) < 0 else max(layers)
        raise HopelessError(f"{name} has layers 0 to {n_layers - 1}, so no layer {wrong}.")
    return layers or range(n_layers)
