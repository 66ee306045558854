"""What a user asks of a training run, and the command that repeats it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeVar

from tomviz.artifacts.jobs import Resumable
from tomviz.artifacts.kinds.latentqa import Aim
from tomviz.backends.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.latentqa.aims import AIMS, in_words
from tomviz.runtime.flags import flags

Settings = TypeVar("Settings", bound=Any)


class Part(StrEnum):
    READER = "reader"
    PRICES = "prices"
    AGENT = "agent"
    DECODER = "decoder"
    ADAPTER = "adapter"


@dataclass(frozen=True)
class TrainRequest(Resumable):
    """`limit` is the most dialogues to learn from.

    Any LoRA has a `rank`. A decoder has `steps` and `layers`, and an adapter `steps` and an `aim`.
    """

    kind = "train"

    part: Part
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    steps: int | None = None
    rank: int | None = None
    layers: tuple[int, ...] | None = None
    aim: Aim | None = None

    def __post_init__(self) -> None:
        if (self.steps or self.rank) and self.part in (Part.READER, Part.PRICES):
            raise TomvizError(f"The {self.part} part has no steps or rank to set.")
        if self.steps and self.part is Part.AGENT:
            raise TomvizError("The agent takes one step for each dialogue. Set --limit instead.")
        if self.layers and self.part is not Part.DECODER:
            raise TomvizError("Only a decoder has layers to set.")
        if (self.aim is None) is (self.part is Part.ADAPTER):
            raise TomvizError("An adapter, and no other part, needs a label or a question.")

    def applied_to(self, usual: Settings) -> Settings:
        """The usual settings, with the steps and the rank that were asked for."""
        asked = {"steps": self.steps, "rank": self.rank}
        return replace(usual, **{name: value for name, value in asked.items() if value})

    @property
    def name(self) -> str:
        """The part's, or for an adapter its dial's."""
        return (self.aim.label or "own") if self.aim else self.part

    @property
    def command(self) -> str:
        layers = ",".join(map(str, self.layers or ())) or None
        options = flags(
            self.model, limit=self.limit, steps=self.steps, rank=self.rank, layers=layers
        )
        if aim := self.aim:
            own = ["--question", in_words(aim.question), "--answer", in_words(aim.answer)]
            options += f"--{aim.label}".split(":") if aim.label else own
        return shlex.join(["tomviz", self.kind, self.part, *options])


def requests_for(
    part: Part | None,
    model: ModelSpec,
    limit: int | None,
    steps: int | None,
    rank: int | None,
    layers: tuple[int, ...] | None,
    aims: Sequence[Aim],
) -> list[TrainRequest]:
    """With no part, every one, and the settings go to the decoder. With no aims, every dial's."""
    if part is None:
        decoder = TrainRequest(Part.DECODER, model, limit, steps, rank, layers)
        first = (TrainRequest(one, model, limit) for one in (Part.READER, Part.PRICES, Part.AGENT))
        return [*first, decoder, *requests_for(Part.ADAPTER, model, limit, None, None, None, aims)]
    usual = list(AIMS.values()) if part is Part.ADAPTER else [None]
    return [TrainRequest(part, model, limit, steps, rank, layers, aim) for aim in aims or usual]
