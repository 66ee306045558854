"""The interventions that show whether the learned projection matters."""

import zlib

import numpy as np

from tomviz.artifacts.kinds.study import OTHER_STORY, PROJECTION_FREE, RANDOM, SHUFFLED
from tomviz.perspective.interventions import INTERVENTIONS, Context, Intervention


class Random(Intervention):
    """Noise of the same size as the paper's edit."""

    effect, order = RANDOM, 1

    def vectors(self, context: Context) -> list[np.ndarray]:
        seed = [context.held_out.seed, context.layer, zlib.crc32(context.story.encode())]
        noise = np.random.default_rng(seed).normal(size=len(context.x))
        sizes = np.linalg.norm(context.toward(context.y_true), axis=1, keepdims=True)
        return [noise * sizes / np.linalg.norm(noise)]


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


INTERVENTIONS.add(Random())
INTERVENTIONS.add(ProjectionFree())
INTERVENTIONS.add(Shuffled())
INTERVENTIONS.add(OtherStory())
