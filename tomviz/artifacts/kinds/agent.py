"""A trained agent: an adapter that makes the model a negotiator, and its steering vectors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.recipes import Recipe
from tomviz.artifacts.trained import TrainedManifest
from tomviz.data.dialogues import Intent


@dataclass(frozen=True)
class Gains:
    """How many times longer than in training each kind of vector is at strength 1.

    Alone, a desire often loses to small talk, so it then brings the intents in `with_desire`.
    The defaults are those of every agent in format 1, whose manifest has none.
    """

    desire: float = 2.1
    belief: float = 2.1
    intent: float = 1.4
    with_desire: Mapping[Intent, float] = field(
        default_factory=lambda: {Intent.DESCRIBE_NEED: 0.8, Intent.BUILD_RAPPORT: -0.8}
    )

    def of(self, label: str) -> float:
        return getattr(self, label.partition(":")[0])


@dataclass(frozen=True)
class AgentManifest(TrainedManifest):
    """`losses` is the mean training loss of each stretch between checkpoints."""

    recipe: Recipe
    losses: tuple[float, ...]
    gains: Gains = field(default_factory=Gains)


@KINDS.add
@dataclass(frozen=True, eq=False)
class Agent(Artifact):
    kind = "agent"
    arrays = ("adapter", "dials")

    manifest: AgentManifest

    @property
    def adapter(self) -> Path:
        return self.array_file("adapter")

    @cached_property
    def vectors(self) -> Mapping[str, np.ndarray]:
        """By label. Each is [the recipe's layers, width]."""
        return safetensors.numpy.load_file(self.array_file("dials"))

    def check(self) -> None:
        shape = (len(self.manifest.recipe.dial_layers), self.manifest.model.width)
        if {vector.shape for vector in self.vectors.values()} != {shape}:
            raise ValueError("the steering vectors don't fit the recipe")
        gains = self.manifest.gains
        if not np.isfinite(
            [gains.desire, gains.belief, gains.intent, *gains.with_desire.values()]
        ).all():
            raise ValueError("a gain isn't a number")
