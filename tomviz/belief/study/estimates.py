"""What a study's rows amount to: accuracy, flips by layer and α, and the held-out headline."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from tomviz.belief.result import BOTH, Version
from tomviz.belief.study.result import ANSWERED, BASELINES, NET, Effect, Study, whole_of
from tomviz.core.intervals import Estimate, mean, net_rate, rate, resampled
from tomviz.errors import TomvizError
from tomviz.store.report import estimates_of

KEYS = ["story", "projection", "layer", "alpha"]


class Measure(StrEnum):
    FLIPS = "flipped"
    SHIFT = "shift"
    OFF_CHOICE = "off_choice"


_MEASURES = [own.value for own in Measure]


@dataclass(frozen=True, eq=False)
class Headline:
    """`layer` and `alpha` are the setting that most folds chose.

    By name, `flips` has each effect's flip rate, `labels` its label, and `advantages` the net
    effect's paired lead over each reference. `off_choice` is how often the edit's top token is
    neither answer, and `references_off_choice` is the same for each reference.
    """

    layer: int
    alpha: float
    flips: dict[str, Estimate]
    advantages: dict[str, Estimate]
    off_choice: Estimate
    references_off_choice: dict[str, Estimate]
    labels: dict[str, str]

    @property
    def net_flip(self) -> Estimate:
        return self.flips[NET.name]


def with_outcomes(edits: pd.DataFrame) -> pd.DataFrame:
    """Add `share`, `shift` and `flipped`.

    `share` is the true-belief answer's part of the two answers' probability, and `shift` is its
    change. A flip is that answer overtaking the other, whatever the top token is.
    """
    margin, before = edits["logp_noticed"] - edits["logp_missed"], edits["margin_before"]
    return edits.assign(
        share=expit(margin),
        shift=expit(margin) - expit(before),
        flipped=(margin > 0) & (before <= 0),
    )


def effect_of(outcomes: pd.DataFrame, effect: Effect) -> pd.DataFrame:
    """Each story's `flipped`, `shift` and `off_choice` under an edit, less any control's."""

    def under(edit: str) -> pd.DataFrame:
        return outcomes.loc[outcomes["edit"] == edit, [*KEYS, *_MEASURES]]

    rows = under(effect.edit)
    values = rows[_MEASURES].to_numpy(float)
    if effect.control:
        controls = rows[KEYS].merge(under(effect.control), "left")
        values = values - controls[_MEASURES].to_numpy(float)
    return rows[KEYS].reset_index(drop=True).join(pd.DataFrame(values, columns=_MEASURES))


def choose_settings(outcomes: pd.DataFrame, folds: pd.Series, within: list[str]) -> pd.DataFrame:
    """For each fold, and each group of `within`, the (layer, α) that did best on the other folds.

    Best is the most net flips, with ties going to the larger net shift. `folds` maps story to fold.
    """
    effects = effect_of(outcomes, NET)
    effects["theirs"] = effects["story"].map(folds)
    sums = effects.groupby(["theirs", *KEYS[1:]], as_index=False)[["flipped", "shift"]].sum()
    others = sums.merge(pd.Series(sums["theirs"].unique(), name="fold"), "cross")
    others = others[others["fold"] != others["theirs"]]
    cells = others.groupby(["fold", *KEYS[1:]], as_index=False)[["flipped", "shift"]].sum()
    ranked = cells.sort_values(["fold", "flipped", "shift"], ascending=[True, False, False])
    return ranked.drop_duplicates(["fold", *within])[[*KEYS[1:], "fold"]].reset_index(drop=True)


def accuracies(stories: pd.DataFrame) -> dict[str, Estimate]:
    """Accuracy on each version, and on `both` endings of the same story.

    `both` is the one to trust: a model that leans to one answer gets half of the others for free.
    """
    right = {str(version): version.right_in(_answered(stories)) for version in Version}
    right[BOTH] = both_right(stories)
    return {name: rate(outcomes) for name, outcomes in right.items()}


def moves_with_percept(stories: pd.DataFrame) -> Estimate:
    """How often noticing the event moves probability toward the true-belief answer."""
    rows = _answered(stories)
    missed, noticed = (
        rows[f"{version}_p_noticed"] / rows[f"{version}_p_missed"]
        for version in (Version.FALSE_BELIEF, Version.TRUE_BELIEF)
    )
    return rate(noticed > missed)


def both_right(stories: pd.DataFrame) -> pd.Series:
    """By readable story, whether both of its endings are answered right."""
    rows = _answered(stories).set_index("story")
    return Version.FALSE_BELIEF.right_in(rows) & Version.TRUE_BELIEF.right_in(rows)


def by_target(study: Study) -> dict[bool, list[str]]:
    """The kept stories, by whether the view that the edit aims at is itself answered right."""
    is_right = Version.PPT_TRUE_BELIEF.right_in(study.kept)
    return {side: study.kept["story"][is_right == side].tolist() for side in (True, False)}


@lru_cache(maxsize=128)
def cells(study: Study, kind: str, effect: Effect, measure: Measure) -> pd.DataFrame:
    """A row for each layer and α. An effect that isn't swept has one row a layer, and no α."""
    rows = effect_of(with_outcomes(study.edits[study.edits["projection"] == kind]), effect)
    counted = net_rate if effect.control else rate
    by = ["layer", "alpha"] if effect.swept else ["layer"]
    return _estimates(rows, by, measure, mean if measure is Measure.SHIFT else counted)


@lru_cache(maxsize=16)
def errors(study: Study) -> pd.DataFrame:
    """The held-out relative error of each predictor of y, by layer."""
    rows = study.fits.melt("layer", [*BASELINES, *study.projections], "predictor", "error")
    return _estimates(rows, ["predictor", "layer"], "error", mean)


def layers_beating_mean_shift(study: Study, kind: str) -> list[int]:
    by_layer = study.fits.groupby("layer")[[kind, "mean_shift"]].mean()
    return by_layer.index[by_layer[kind] < by_layer["mean_shift"]].tolist()


def layers_spelling_answer(study: Study) -> list[int]:
    """Layers at which, for most stories, ỹ already holds an answer's token for an edit to paste."""
    share = study.fits.groupby("layer")["spells_answer"].mean()
    return share.index[share > 0.5].tolist()


@lru_cache(maxsize=128)
def cell_stories(
    study: Study, kind: str, layer: int, alpha: float | None, effect: Effect = NET
) -> pd.DataFrame:
    """Each story in one cell, with those that moved most first.

    `before`, `edited` and `control` are the true-belief answer's share of the probability. Where
    the effect has no control of its own, `control` is the unedited story.
    """
    edits = study.edits
    layer_rows = with_outcomes(edits[(edits["projection"] == kind) & (edits["layer"] == layer)])
    rows = layer_rows[layer_rows["edit"] == effect.edit]
    if alpha is not None:
        rows = rows[rows["alpha"] == alpha]
    rows = rows.assign(before=rows["share"] - rows["shift"])
    controls = rows.assign(share=rows["before"], flipped=False)
    if effect.control:
        controls = layer_rows[layer_rows["edit"] == effect.control]
    rows = rows.merge(
        controls[["story", "alpha", "share", "flipped"]],
        on=["story", "alpha"],
        suffixes=("", "_control"),
    )
    table = rows[["story", "alpha", "flipped", "flipped_control", "off_choice", "before"]].assign(
        edited=rows["share"],
        control=rows["share_control"],
        net_flip=rows["flipped"] & ~rows["flipped_control"],
        net_shift=rows["share"] - rows["share_control"],
    )
    return table.sort_values(["net_flip", "net_shift"], ascending=False, ignore_index=True)


def typical_flip(cell: pd.DataFrame) -> str:
    """Of a cell's stories that flip while their control holds, the one that moves by the median."""
    flips = cell[cell["net_flip"]]
    return str(cell["story"].iloc[len(flips) // 2])


def checked_projection(study: Study, kind: str | None) -> str:
    """One of the study's, by a name that a person gave, or else its first."""
    if kind is not None and kind.lower() not in study.projections:
        raise TomvizError(f"{kind!r} isn't one of {', '.join(study.projections)}.")
    return kind.lower() if kind else study.projections[0]


@lru_cache(maxsize=256)
def headline(study: Study, kind: str | None = None, layer: int | None = None) -> Headline:
    """Each story's α, and its layer unless one is given, is the best on the other folds."""
    (chosen, held_out), effects = _held_out(study, kind, layer), study.effects
    flips = {
        name: effect_of(held_out, own).set_index("story")["flipped"]
        for name, own in effects.items()
    }
    best_layer, alpha = chosen.value_counts(["layer", "alpha"]).index[0]
    off_choice = {edit: rate(own) for edit, own in held_out.groupby("edit")["off_choice"]}
    references = study.manifest.interventions[1:]
    return Headline(
        int(best_layer),
        float(alpha),
        {name: _flip_rate(effects[name], own) for name, own in flips.items()},
        {one.name: resampled(flips[NET.name] - flips[one.name]) for one in references},
        off_choice[NET.edit],
        {one.name: off_choice[one.edit] for one in references},
        {name: effect.label for name, effect in effects.items()},
    )


@lru_cache(maxsize=2048)
def flip_rate_at(study: Study, kind: str, layer: int, effect: Effect) -> Estimate:
    """One of the `flips` of that layer's headline, without the work of the others."""
    return _flip_rate(effect, effect_of(_held_out(study, kind, layer)[1], effect)["flipped"])


@lru_cache(maxsize=64)
def opening_story(study: Study, kind: str | None = None) -> str:
    """A typical story among those that flip at the headline's setting."""
    head = headline(study, kind := checked_projection(study, kind))
    return typical_flip(cell_stories(study, kind, head.layer, head.alpha))


@lru_cache(maxsize=64)
def held_out_flips(study: Study, kind: str | None = None) -> pd.Series:
    """Each kept story's net flip, as the headline counts it."""
    return effect_of(_held_out(study, kind, None)[1], NET).set_index("story")["flipped"]


def _flip_rate(effect: Effect, flips: pd.Series) -> Estimate:
    return (resampled if effect.control else rate)(flips)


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


def _answered(stories: pd.DataFrame) -> pd.DataFrame:
    return stories[stories["status"].isin(ANSWERED)]


def _estimates(
    rows: pd.DataFrame, by: list[str], column: str, estimate: Callable[[ArrayLike], Estimate]
) -> pd.DataFrame:
    return estimates_of({key: estimate(own) for key, own in rows.groupby(by)[str(column)]}, *by)
