"""How often a model answers a study's stories correctly, before any edit."""

from collections.abc import Callable
from enum import StrEnum
from functools import lru_cache

import pandas as pd
from numpy.typing import ArrayLike

from tomviz.belief.study.outcomes import effect_of, with_outcomes
from tomviz.belief.study.result import ANSWERED, BASELINES, NET, Effect, Study, Version
from tomviz.core.intervals import Estimate, mean, net_rate, rate


def accuracies(stories: pd.DataFrame) -> dict[str, Estimate]:
    """Accuracy on each version, and on `both` endings of the same story.

    `both` is the one to trust: a model that leans to one answer gets half of the others for free.
    """
    rows = stories[stories["status"].isin(ANSWERED)]
    right = {str(v): v.is_right(*v.chances_in(rows)) for v in Version}
    right["both"] = both_right(stories)
    return {name: rate(outcomes) for name, outcomes in right.items()}


def moves_with_percept(stories: pd.DataFrame) -> Estimate:
    """How often noticing the event moves probability toward the true-belief answer."""
    rows = stories[stories["status"].isin(ANSWERED)]
    missed, noticed = (
        rows[f"{version}_p_noticed"] / rows[f"{version}_p_missed"]
        for version in (Version.FALSE_BELIEF, Version.TRUE_BELIEF)
    )
    return rate(noticed > missed)


def both_right(stories: pd.DataFrame) -> pd.Series:
    """By readable story, whether both of its endings are answered right."""
    rows = stories[stories["status"].isin(ANSWERED)].set_index("story")
    missed, noticed = (
        v.is_right(*v.chances_in(rows)) for v in (Version.FALSE_BELIEF, Version.TRUE_BELIEF)
    )
    return missed & noticed


def by_target(study: Study) -> dict[bool, list[str]]:
    """The kept stories, by whether the view that the edit aims at is itself answered right."""
    target = Version.PPT_TRUE_BELIEF
    is_right = target.is_right(*target.chances_in(study.kept))
    return {side: study.kept["story"][is_right == side].tolist() for side in (True, False)}


class Measure(StrEnum):
    FLIPS = "flipped"
    SHIFT = "shift"
    OFF_CHOICE = "off_choice"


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


def _estimates(
    rows: pd.DataFrame, by: list[str], column: str, estimate: Callable[[ArrayLike], Estimate]
) -> pd.DataFrame:
    groups = rows.groupby(by)[str(column)]
    return pd.DataFrame(
        {**dict(zip(by, keys, strict=True)), **vars(estimate(values))} for keys, values in groups
    )
