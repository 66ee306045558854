"""A trained agent: an adapter that makes the model a camper, and a vector for each dial."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.recipes import Recipe
from tomviz.artifacts.trained import TrainedManifest


@dataclass(frozen=True)
class AgentManifest(TrainedManifest):
    """`losses` is the mean training loss of each stretch between checkpoints."""

    recipe: Recipe
    losses: tuple[float, ...]


@KINDS.add
@dataclass(frozen=True, eq=False)
class Agent(Artifact):
    """Each dial is [the recipe's layers, width]."""

    kind = "agent"
    arrays = ("adapter", "dials")

    manifest: AgentManifest

    @property
    def adapter(self) -> Path:
        return self.array_file("adapter")

    @cached_property
    def dials(self) -> Mapping[str, np.ndarray]:
        return safetensors.numpy.load_file(self.array_file("dials"))

    def check(self) -> None:
        shape = (len(self.manifest.recipe.dial_layers), self.manifest.model.width)
        if {vector.shape for vector in self.dials.values()} != {shape}:
            raise ValueError("the steering vectors don't fit the recipe")
