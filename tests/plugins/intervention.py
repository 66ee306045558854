"""An intervention: push along the difference between the two views, harder as α gets smaller."""

import numpy as np

from tomviz.belief.study.interventions import INTERVENTIONS, Context, Intervention
from tomviz.belief.study.result import Effect


class ScaledDifference(Intervention):
    """Its control pushes just as hard the other way."""

    effect = Effect("scaled", "Scaled difference", edit="scaled", control="reversed", swept=True)

    def vectors(self, context: Context) -> list[np.ndarray]:
        push = np.outer(1 / context.alphas, context.y_true - context.y)
        return [push, -push]


INTERVENTIONS.add(ScaledDifference())
