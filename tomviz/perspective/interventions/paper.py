"""The paper's intervention, which a study's headline is about."""

import numpy as np

from tomviz.artifacts.kinds.study import NET
from tomviz.perspective.interventions import INTERVENTIONS, Context, Intervention


class TowardTrueBelief(Intervention):
    """Aims at the view of one who noticed. Its control aims at the view of one who didn't."""

    effect = NET

    def vectors(self, context: Context) -> list[np.ndarray]:
        return [context.toward(context.y_true), context.toward(context.y)]


INTERVENTIONS.add(TowardTrueBelief())
