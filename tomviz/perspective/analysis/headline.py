"""A study's headline: net flips at a setting chosen on other stories, and their references."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from tomviz.artifacts.kinds.study import ProjectionKind, Study
from tomviz.intervals import Estimate, rate, resampled
from tomviz.perspective.analysis.tables import cell_stories, typical_flip
from tomviz.perspective.effects import Effect, choose_settings, effect_of, with_outcomes


@dataclass(frozen=True, eq=False)
class Headline:
    """`layer` and `alpha` are the setting that most folds chose.

    `flips` has each effect's flip rate, and `advantages` the net effect's paired lead over each
    reference. `off_choice` is how often the edit's top token is neither answer.
    """

    layer: int
    alpha: float
    flips: dict[Effect, Estimate]
    advantages: dict[Effect, Estimate]
    off_choice: Estimate

    @property
    def net_flip(self) -> Estimate:
        return self.flips[Effect.NET]


@lru_cache(maxsize=64)
def headline(study: Study, kind: ProjectionKind = ProjectionKind.ANCHORED) -> Headline:
    outcomes = with_outcomes(study.edits[study.edits["projection"] == kind])
    folds = study.kept.set_index("story")["fold"]
    chosen = choose_settings(outcomes, folds, within=["projection"])
    held_out = outcomes.assign(fold=outcomes["story"].map(folds)).merge(chosen)
    effects = {effect: effect_of(held_out, effect).set_index("story") for effect in Effect}
    flips: dict[Effect, pd.Series] = {effect: rows["flipped"] for effect, rows in effects.items()}
    layer, alpha = chosen.value_counts(["layer", "alpha"]).index[0]
    return Headline(
        int(layer),
        float(alpha),
        {e: resampled(values) if e.control else rate(values) for e, values in flips.items()},
        {e: resampled(flips[Effect.NET] - flips[e]) for e in Effect if e.is_reference},
        rate(effects[Effect.TRUE_BELIEF]["off_choice"]),
    )


@lru_cache(maxsize=64)
def opening_story(study: Study, kind: ProjectionKind = ProjectionKind.ANCHORED) -> str:
    """A typical story among those that flip at the headline's setting."""
    head = headline(study, kind)
    return typical_flip(cell_stories(study, kind, head.layer, head.alpha))
