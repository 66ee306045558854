"""LatentQA's trained parts: a decoder, and the adapters that steer a target through it."""

from collections.abc import Iterable
from dataclasses import dataclass

from tomviz.core.recipes import Schedule
from tomviz.engine.adapter import Adapter
from tomviz.negotiation.parts.result import TrainedManifest, TrainedPart
from tomviz.negotiation.scenarios.builtin import BARGAIN, DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.store.catalogue import ranked
from tomviz.store.result import KINDS


@dataclass(frozen=True)
class DecoderManifest(TrainedManifest):
    """It reads any of `layers`, and best `layer`. `losses` has a mean for each checkpoint.

    One that had a `second_stage` takes questions in any wording. Any other knows only the set ones.
    """

    schedule: Schedule
    layers: tuple[int, ...]
    layer: int
    losses: tuple[float, ...]
    light: bool
    second_stage: Schedule | None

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


@KINDS.add
class Decoder(TrainedPart, Adapter):
    kind, purpose = "decoder", "answers questions from activations"
    format = 2

    manifest: DecoderManifest

    @property
    def peft_weights(self) -> None:
        """It needs activations written into its input, which PEFT doesn't do."""


@KINDS.add
class AimAdapter(TrainedPart, Adapter):
    kind, purpose = "adapter", "steers toward one answer of the decoder's"

    manifest: AdapterManifest

    @property
    def is_private(self) -> bool:
        return super().is_private or not self.manifest.aim.label


def model_with_decoder(preferred: str, results: Iterable[object], scenario: Scenario) -> str:
    """`preferred`, unless only other models have a decoder for that scenario."""
    decoders = ranked(Decoder, among=results, where=lambda one: one.manifest.covers(scenario))
    names = [one.manifest.model.name for one in decoders]
    return names[0] if names and preferred not in names else preferred
