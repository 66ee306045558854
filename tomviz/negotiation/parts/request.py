"""What a user asks of a training run, and the command that repeats it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeVar

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import flags
from tomviz.errors import TomvizError
from tomviz.negotiation.latentqa.aims import aims_for, in_words
from tomviz.negotiation.latentqa.result import Aim
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO, PUBLISHED
from tomviz.negotiation.scenarios.definitions import as_argument
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.scenarios.stored import StoredScenario
from tomviz.store.jobs import Resumable

Settings = TypeVar("Settings", bound=Any)


class Trainable(StrEnum):
    """The kinds of artifact that can be trained."""

    PROBES = "reader"
    PRICES = "prices"
    AGENT = "agent"
    DECODER = "decoder"
    ADAPTER = "adapter"


@dataclass(frozen=True)
class TrainRequest(Resumable):
    """`limit` is the most dialogues to learn from.

    Any LoRA has a `rank`. A decoder has `steps` and `layers` and may be `light`, and an adapter
    has `steps` and an `aim`.
    """

    kind = "train"

    part: Trainable
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    steps: int | None = None
    rank: int | None = None
    layers: tuple[int, ...] | None = None
    aim: Aim | None = None
    scenario: StoredScenario = DEFAULT_SCENARIO
    light: bool = False

    def __post_init__(self) -> None:
        if (self.steps or self.rank) and self.part in (Trainable.PROBES, Trainable.PRICES):
            raise TomvizError(f"The {self.part} part has no steps or rank to set.")
        if self.steps and self.part is Trainable.AGENT:
            raise TomvizError("The agent takes one step for each dialogue. Set --limit instead.")
        if self.layers and self.part is not Trainable.DECODER:
            raise TomvizError("Only a decoder has layers to set.")
        if self.light and (self.part is not Trainable.DECODER or self.scenario.is_priced):
            raise TomvizError("Only a decoder of items, and not one of prices, can be light.")
        if self.light and len(set(self.layers or ())) > 1:
            raise TomvizError("A light decoder reads one layer. Give only one.")
        if (self.aim is None) is (self.part is Trainable.ADAPTER):
            raise TomvizError("An adapter, and no other part, needs a label or a question.")
        if self.part not in _trainable_for(self.scenario):
            raise TomvizError(
                f"The {self.scenario} scenario has no {self.part} part to train. "
                f"Choose from {', '.join(_trainable_for(self.scenario))}."
            )

    def applied_to(self, usual: Settings) -> Settings:
        """The usual settings, with the steps and the rank that were asked for."""
        asked = {"steps": self.steps, "rank": self.rank}
        return replace(usual, **{name: value for name, value in asked.items() if value})

    @property
    def name(self) -> str:
        """The kind of artifact, or for an adapter its label."""
        return (self.aim.label or "own") if self.aim else self.part

    @property
    def command(self) -> str:
        layers = ",".join(map(str, self.layers or ())) or None
        scenario = None if self.scenario in PUBLISHED else as_argument(self.scenario)
        options = flags(self.model, scenario=scenario, limit=self.limit)
        options += flags(None, steps=self.steps, rank=self.rank, layers=layers)
        options += ["--light"] * self.light
        if aim := self.aim:
            own = ["--question", in_words(aim.question), "--answer", in_words(aim.answer)]
            options += f"--{aim.label}".split(":") if aim.label else own
        return shlex.join(["tomviz", self.kind, self.part, *options])


def requests_for(
    part: Trainable | None,
    model: ModelSpec,
    limit: int | None,
    steps: int | None,
    rank: int | None,
    layers: tuple[int, ...] | None,
    aims: Sequence[Aim],
    scenario: Scenario = DEFAULT_SCENARIO,
    light: bool = False,
) -> list[TrainRequest]:
    """With no `part`, every kind, and the settings go to the decoder. With no aims, every aim."""
    requests = []
    for kind in [part] if part else _trainable_for(scenario):
        is_set = bool(part) or kind is Trainable.DECODER
        settings = (steps, rank, layers) if is_set else (None, None, None)
        usual = list(aims_for(scenario).values()) if kind is Trainable.ADAPTER else [None]
        own = aims if aims and (part or kind is Trainable.ADAPTER) else usual
        requests += [
            TrainRequest(kind, model, limit, *settings, aim, scenario, light and is_set)
            for aim in own
        ]
    return requests


def _trainable_for(scenario: Scenario) -> list[Trainable]:
    """The default scenario stands for both that have published datasets."""
    if scenario.is_priced:
        return [Trainable.PRICES, Trainable.DECODER]
    return [k for k in Trainable if k is not Trainable.PRICES or scenario == DEFAULT_SCENARIO]
