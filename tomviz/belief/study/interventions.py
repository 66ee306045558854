"""The ways to edit a story's activation. A study runs every one that is in `INTERVENTIONS`."""

import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from tomviz.belief.study.projection import HeldOut
from tomviz.belief.study.result import NET, OTHER_STORY, PROJECTION_FREE, RANDOM, SHUFFLED, Effect
from tomviz.core.sites import random_like
from tomviz.errors import TomvizError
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
    "intervention", name_of=lambda intervention: intervention.effect.name
)


def installed_effects() -> tuple[Effect, ...]:
    """Each intervention's, with the paper's first."""
    effects = sorted((own.effect for own in INTERVENTIONS.values()), key=lambda own: own != NET)
    names = ["unedited", *(name for effect in effects for name in {effect.name, *effect.edits})]
    if shared := [name for name in names if names.count(name) > 1]:
        raise TomvizError(f"There are two edits called {shared[0]!r}. Rename one.")
    return tuple(effects)


class TowardTrueBelief(Intervention):
    """Aims at the view of one who noticed. Its control aims at the view of one who didn't."""

    effect = NET

    def vectors(self, context: Context) -> list[np.ndarray]:
        return [context.toward(context.y_true), context.toward(context.y)]


class Random(Intervention):
    """Noise of the same size as the paper's edit, in one direction at every α."""

    effect, order = RANDOM, 1

    def vectors(self, context: Context) -> list[np.ndarray]:
        seed = [context.held_out.seed, context.layer, zlib.crc32(context.story.encode())]
        return [np.stack([random_like(edit, seed) for edit in context.toward(context.y_true)])]


class ProjectionFree(Intervention):
    """The plain difference between the two views."""

    effect, order = PROJECTION_FREE, 2

    def vectors(self, context: Context) -> list[np.ndarray]:
        return [context.y_true - context.y]


class Shuffled(Intervention):
    """The paper's edit and its control, by a projection that was fitted to mismatched stories."""

    effect, order = SHUFFLED, 3

    def vectors(self, context: Context) -> list[np.ndarray]:
        return [context.toward(target, shuffled=True) for target in (context.y_true, context.y)]


class OtherStory(Intervention):
    """The paper's edit and its control, aimed at another story's two views.

    Those hold none of this story's answers, so only a change of perspective could carry over.
    """

    effect, order = OTHER_STORY, 4

    def vectors(self, context: Context) -> list[np.ndarray]:
        return list(map(context.toward, context.held_out.donor(context.story, context.layer)))


INTERVENTIONS.add(TowardTrueBelief())
INTERVENTIONS.add(Random())
INTERVENTIONS.add(ProjectionFree())
INTERVENTIONS.add(Shuffled())
INTERVENTIONS.add(OtherStory())
