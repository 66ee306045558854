"""A study's headline: net flips at a setting chosen on other stories, and their references."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from tomviz.belief.study.outcomes import choose_settings, effect_of, with_outcomes
from tomviz.belief.study.result import NET, Study
from tomviz.belief.study.subset import whole_of
from tomviz.belief.study.tables import cell_stories, typical_flip
from tomviz.core.intervals import Estimate, rate, resampled
from tomviz.errors import TomvizError


@dataclass(frozen=True, eq=False)
class Headline:
    """`layer` and `alpha` are the setting that most folds chose.

    By name, `flips` has each effect's flip rate, `labels` its label, and `advantages` the net
    effect's paired lead over each reference. `off_choice` is how often the edit's top token is
    neither answer.
    """

    layer: int
    alpha: float
    flips: dict[str, Estimate]
    advantages: dict[str, Estimate]
    off_choice: Estimate
    labels: dict[str, str]

    @property
    def net_flip(self) -> Estimate:
        return self.flips[NET.name]


def checked_projection(study: Study, kind: str | None) -> str:
    """One of the study's, by a name that a person gave, or else its first."""
    if kind is not None and kind.lower() not in study.projections:
        raise TomvizError(f"{kind!r} isn't one of {', '.join(study.projections)}.")
    return kind.lower() if kind else study.projections[0]


@lru_cache(maxsize=256)
def headline(study: Study, kind: str | None = None, layer: int | None = None) -> Headline:
    """Each story's α, and its layer unless one is given, is the best on the other folds."""
    (chosen, held_out), effects = _held_out(study, kind, layer), study.effects
    rows = {name: effect_of(held_out, own).set_index("story") for name, own in effects.items()}
    flips = {name: own["flipped"] for name, own in rows.items()}
    best_layer, alpha = chosen.value_counts(["layer", "alpha"]).index[0]
    references = (effect.name for effect in study.manifest.interventions[1:])
    return Headline(
        int(best_layer),
        float(alpha),
        {name: (resampled if effects[name].control else rate)(own) for name, own in flips.items()},
        {name: resampled(flips[NET.name] - flips[name]) for name in references},
        rate(rows[NET.edit]["off_choice"]),
        {name: effect.label for name, effect in effects.items()},
    )


@lru_cache(maxsize=64)
def opening_story(study: Study, kind: str | None = None) -> str:
    """A typical story among those that flip at the headline's setting."""
    head = headline(study, kind := checked_projection(study, kind))
    return typical_flip(cell_stories(study, kind, head.layer, head.alpha))


@lru_cache(maxsize=64)
def held_out_flips(study: Study, kind: str | None = None) -> pd.Series:
    """Each kept story's net flip, as the headline counts it."""
    return effect_of(_held_out(study, kind, None)[1], NET).set_index("story")["flipped"]


def _held_out(
    study: Study, kind: str | None, layer: int | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each fold's setting, and its stories' outcomes at that setting."""
    chosen, outcomes = _held_out_in(whole_of(study), checked_projection(study, kind), layer)
    return chosen, outcomes[outcomes["story"].isin(study.kept["story"])]


@lru_cache(maxsize=512)
def _held_out_in(study: Study, kind: str, layer: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    edits = study.edits if layer is None else study.edits[study.edits["layer"] == layer]
    outcomes = with_outcomes(edits[edits["projection"] == kind])
    folds = study.kept.set_index("story")["fold"]
    chosen = choose_settings(outcomes, folds, within=["projection"])
    return chosen, outcomes.assign(fold=outcomes["story"].map(folds)).merge(chosen)
