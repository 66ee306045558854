"""What the rows of an `edits` table amount to, and choosing a setting without peeking."""

import pandas as pd
from scipy.special import expit

from tomviz.belief.study.result import NET, Effect

KEYS = ["story", "projection", "layer", "alpha"]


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
        rows = outcomes[outcomes["edit"] == edit].set_index(KEYS)
        return rows[["flipped", "shift", "off_choice"]].astype(float)

    rows = under(effect.edit)
    return (rows - under(effect.control) if effect.control else rows).reset_index()


def choose_settings(outcomes: pd.DataFrame, folds: pd.Series, within: list[str]) -> pd.DataFrame:
    """For each fold, and each group of `within`, the (layer, α) that did best on the other folds.

    Best is the most net flips, with ties going to the larger net shift. `folds` maps story to fold.
    """
    effects = effect_of(outcomes, NET)
    fold_of = effects["story"].map(folds)
    choices = []
    for fold in sorted(fold_of.unique()):
        cells = effects[fold_of != fold].groupby(KEYS[1:])[["flipped", "shift"]].sum()
        ranked = cells.sort_values(["flipped", "shift"], ascending=False).reset_index()
        choices.append(ranked.drop_duplicates(within)[KEYS[1:]].assign(fold=fold))
    return pd.concat(choices, ignore_index=True)
