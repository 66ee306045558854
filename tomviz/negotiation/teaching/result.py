"""A taught negotiator: a LoRA with which a model hears and speaks, and its steering vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.numpy

from tomviz.core.direction import Direction
from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Recipe
from tomviz.engine.adapter import Adapter, AdapterReport
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.scenario import Order
from tomviz.store.result import KINDS

ABOUT_AN_ITEM = ("desire", "belief", str(Intent.NO_NEED))
DIALS = ("desire", "belief", *map(str, Intent), *(f"{own} at item" for own in ABOUT_AN_ITEM))
"""Each dial has a vector for the reply's tokens. One that is about an item has another for that
item's name, and so serves any scenario."""


def line_of(item: str, items: Order) -> int:
    """Where an item's own line is in the script for a reply, counting from its end."""
    return items.index(item) - len(items) - 1


@dataclass(frozen=True)
class NegotiatorManifest:
    """`checksum` is of its lessons, and `trained_on` has the published dialogues among them.

    A label's probability, to the power of `calibration`, is the chance that it was heard rightly.
    """

    model: ModelInfo
    checksum: str
    command: str
    trained_on: tuple[str, ...]
    recipe: Recipe
    steps: int
    losses: tuple[float, ...]
    calibration: float


@KINDS.add
@dataclass(frozen=True, eq=False)
class Negotiator(Adapter):
    kind, purpose = "negotiator", "teaches the model to hear and speak in a game"
    reporter = "tomviz.negotiation.teaching.result:NegotiatorReport"
    arrays = ("adapter", "dials")

    manifest: NegotiatorManifest

    @property
    def extent(self) -> tuple[float, ...]:
        return (self.manifest.steps,)

    @cached_property
    def vectors(self) -> Mapping[str, np.ndarray]:
        """For each of DIALS, [the recipe's layers, width]."""
        return safetensors.numpy.load_file(self.array_file("dials"))

    def dial(self, name: str) -> Direction:
        layers = self.manifest.recipe.dial_layers
        return Direction(dict(zip(layers, self.vectors[name], strict=True)))

    def check(self) -> None:
        shape = (len(self.manifest.recipe.dial_layers), self.manifest.model.width)
        if {name: own.shape for name, own in self.vectors.items()} != dict.fromkeys(DIALS, shape):
            raise ValueError("the steering vectors don't fit the recipe")
        if not self.manifest.calibration > 0:
            raise ValueError("the calibration isn't above 0")


class NegotiatorReport(AdapterReport):
    @property
    def source(self) -> str:
        return f"{self.result.manifest.steps} lessons. It plays any scenario."
