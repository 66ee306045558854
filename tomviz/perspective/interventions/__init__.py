"""The ways to edit a story's activation. A study runs every one that is in `INTERVENTIONS`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from tomviz.artifacts.kinds.study import NET, Effect
from tomviz.errors import TomvizError
from tomviz.perspective.folds import HeldOut
from tomviz.registry import Registry


@dataclass(frozen=True)
class Context:
    """What an edit is worked out from, at one layer and the last token of a false-belief story.

    `x` is the activation there. `y` is that of the story retold from inside, and `y_true` that of
    the retelling in which the character notices. Nothing in `held_out` has seen this story.
    """

    story: str
    projection: str
    layer: int
    alphas: np.ndarray
    x: np.ndarray
    y: np.ndarray
    y_true: np.ndarray
    held_out: HeldOut

    def toward(self, target: np.ndarray, shuffled: bool = False) -> np.ndarray:
        """For each α, what to add to `x` so that its projection comes near `target`."""
        projection = self.held_out.projection(self.projection, self.layer, shuffled)
        return projection.edits(self.x, target, self.alphas)


class Intervention(ABC):
    """An edit and any control of its own. `effect` names and labels them."""

    effect: Effect

    @abstractmethod
    def vectors(self, context: Context) -> list[np.ndarray]:
        """What the edit adds, then what any control adds: each [width], or [alphas, width]."""


INTERVENTIONS: Registry[Intervention] = Registry(
    "intervention", __name__, lambda intervention: intervention.effect.name
)


def installed_effects() -> tuple[Effect, ...]:
    """Each intervention's, with the paper's first."""
    effects = sorted((own.effect for own in INTERVENTIONS.values()), key=lambda own: own != NET)
    names = ["unedited", *(name for effect in effects for name in {effect.name, *effect.edits})]
    if shared := [name for name in names if names.count(name) > 1]:
        raise TomvizError(f"There are two edits called {shared[0]!r}. Rename one.")
    return tuple(effects)
