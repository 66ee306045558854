"""LatentQA's trained artifacts: a decoder, and the adapters that steer a target through it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.recipes import Schedule
from tomviz.artifacts.trained import TrainedManifest
from tomviz.scenarios.bargain import BARGAIN
from tomviz.scenarios.migrations import DEFAULT_SCENARIO, left_out_while
from tomviz.scenarios.scenario import Scenario


@dataclass(frozen=True)
class DecoderManifest(TrainedManifest):
    """It reads any of `layers`, and best `layer`. `losses` has a mean for each checkpoint."""

    schedule: Schedule
    layers: tuple[int, ...]
    layer: int
    losses: tuple[float, ...]
    light: Annotated[bool, left_out_while(False)] = False

    def covers(self, scenario: Scenario) -> bool:
        """The default scenario's decoder learns from bargains too, unless it is light."""
        bargains = not self.light and (self.scenario, scenario) == (DEFAULT_SCENARIO, BARGAIN)
        return bargains or super().covers(scenario)


@dataclass(frozen=True)
class Aim:
    """A question for the decoder and the answer that it should come to give.

    In both, `{agent}` and `{user}` stand for the speakers. `label` names the steering
    vector with the same aim.
    """

    question: str
    answer: str
    label: str | None = None


@dataclass(frozen=True)
class AdapterManifest(TrainedManifest):
    """`decoder` is the id of the one that it was trained through."""

    schedule: Schedule
    decoder: str
    aim: Aim
    losses: tuple[float, ...]


class _Lora(Artifact):
    arrays = ("weights",)

    @property
    def weights(self) -> Path:
        return self.array_file("weights")


@KINDS.add
class Decoder(_Lora):
    kind = "decoder"
    manifest: DecoderManifest


@KINDS.add
class Adapter(_Lora):
    kind = "adapter"
    manifest: AdapterManifest
