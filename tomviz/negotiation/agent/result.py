"""A trained agent: an adapter that makes the model a negotiator, and its steering vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.numpy

from tomviz.core.direction import Direction
from tomviz.core.recipes import Recipe
from tomviz.engine.adapter import Adapter
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.parts.result import TrainedManifest, TrainedPart
from tomviz.store.result import KINDS


@dataclass(frozen=True)
class Gains:
    """How many times longer than in training each kind of vector is at strength 1.

    Alone, a desire often loses to small talk, so it then brings the intents in `with_desire`.
    """

    desire: float
    belief: float
    intent: float
    with_desire: Mapping[Intent, float]

    def of(self, label: str) -> float:
        return getattr(self, label.partition(":")[0])


@dataclass(frozen=True)
class AgentManifest(TrainedManifest):
    """`losses` is the mean training loss of each stretch between checkpoints."""

    recipe: Recipe
    losses: tuple[float, ...]
    gains: Gains


@KINDS.add
@dataclass(frozen=True, eq=False)
class Agent(TrainedPart, Adapter):
    kind, purpose = "agent", "makes the model a negotiator"
    reporter = "tomviz.negotiation.parts.report:AgentReport"
    arrays = ("adapter", "dials")

    manifest: AgentManifest

    @cached_property
    def vectors(self) -> Mapping[str, np.ndarray]:
        """By label. Each is [the recipe's layers, width]."""
        return safetensors.numpy.load_file(self.array_file("dials"))

    def dial(self, label: str) -> Direction:
        """As it was trained, before its gain."""
        layers = self.manifest.recipe.dial_layers
        return Direction(dict(zip(layers, self.vectors[label], strict=True)))

    def check(self) -> None:
        shape = (len(self.manifest.recipe.dial_layers), self.manifest.model.width)
        if {vector.shape for vector in self.vectors.values()} != {shape}:
            raise ValueError("the steering vectors don't fit the recipe")
        gains = self.manifest.gains
        numbers = [gains.desire, gains.belief, gains.intent, *gains.with_desire.values()]
        if not np.isfinite(numbers).all():
            raise ValueError("a gain isn't a number")
