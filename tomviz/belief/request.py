"""What a user asks of a long job, and the command that repeats it."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tomviz.belief.accuracy import result
from tomviz.belief.readouts import READOUTS
from tomviz.belief.stories.story import Condition
from tomviz.belief.study import result as study
from tomviz.belief.study.projection import ALPHAS
from tomviz.belief.switch import result as switch
from tomviz.belief.trace import result as trace
from tomviz.core.model import short_name
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import command_of
from tomviz.errors import TomvizError
from tomviz.store.files import checksum_of
from tomviz.store.jobs import HopelessError, Resumable

MAX_ALPHAS = 30
LEAST_LEARNED, MOST_LEARNED = 4, 64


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

    def plugin_checksums(self, *used: object) -> list[str]:
        """Of the plugins that its readout and the rest come from, for the result's id to cover."""
        classes = map(type, [READOUTS.find(self.readout), *used] if self.readout else used)
        plugged_in = (own for own in classes if not own.__module__.startswith("tomviz."))
        return [checksum_of(Path(inspect.getfile(own))) for own in plugged_in]


@dataclass(frozen=True)
class AccuracyRequest(JobRequest):
    kind = result.Accuracy.kind


@dataclass(frozen=True)
class StudyRequest(JobRequest):
    """`layers` of None means every layer, and `alphas` of None the usual ones."""

    kind = study.Study.kind

    condition: Condition = Condition.FORWARD_BELIEF
    layers: tuple[int, ...] | None = None
    service_model: str | None = None
    seed: int = 0
    alphas: tuple[float, ...] | None = None

    @property
    def grid(self) -> dict[str, tuple[float, ...]]:
        """Each projection's values of α."""
        return dict.fromkeys(ALPHAS, self.alphas) if self.alphas else ALPHAS


@dataclass(frozen=True)
class TraceRequest(JobRequest):
    """`layers` are those to patch, by default all."""

    kind = trace.Trace.kind

    layers: tuple[int, ...] | None = None


@dataclass(frozen=True)
class SwitchRequest(JobRequest):
    """`stories` are those to test on, and `learn` is how many built-in ones give the direction."""

    kind = switch.Switch.kind

    learn: int = MOST_LEARNED

    def __post_init__(self) -> None:
        if not LEAST_LEARNED <= self.learn <= MOST_LEARNED:
            raise TomvizError(
                f"A switch learns from {LEAST_LEARNED} to {MOST_LEARNED} stories, not {self.learn}."
            )


def parse_layers(text: str | None) -> tuple[int, ...] | None:
    """Layer numbers separated by commas or spaces. Blank means every layer."""
    words = (text or "").replace(",", " ").split()
    if not all(word.isdecimal() and len(word) < 5 for word in words):
        raise TomvizError(f"Give layers as numbers from 0, such as 3,7, and not as {text!r}.")
    return tuple(sorted(set(map(int, words)))) or None


def parse_alphas(text: str | None) -> tuple[float, ...] | None:
    """Numbers separated by commas or spaces. Blank means the usual ones."""
    with suppress(ValueError):
        alphas = {float(f"{float(word):g}") for word in (text or "").replace(",", " ").split()}
        if len(alphas) <= MAX_ALPHAS and all(1e-30 < alpha < 1e30 for alpha in alphas):
            return tuple(sorted(alphas)) or None
    raise TomvizError(
        f"Give α as up to {MAX_ALPHAS} numbers above 0, such as 0.001,0.1,1, and not as {text!r}."
    )


def checked_layers(layers: Sequence[int] | None, n_layers: int, model: str) -> Sequence[int]:
    """Those that were asked for, or else all."""
    if layers and not 0 <= min(layers) <= max(layers) < n_layers:
        name, wrong = short_name(model), min(layers) if min(layers) < 0 else max(layers)
        raise HopelessError(f"{name} has layers 0 to {n_layers - 1}, so no layer {wrong}.")
    return layers or range(n_layers)
