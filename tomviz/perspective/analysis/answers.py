"""How often a model answers stories correctly, before any edit."""

import pandas as pd

from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.study import ANSWERED, Study, Version
from tomviz.data.stories import Condition
from tomviz.intervals import Estimate, rate


def accuracies(stories: pd.DataFrame, condition: Condition) -> dict[str, Estimate]:
    """Accuracy on each version that the table has, and on `both` endings of the same story.

    `both` is the one to trust: a model that leans to one answer gets half of the others for free.
    Stories with one ending are counted apart, `as_told`.
    """
    answered = stories[stories["status"].isin(ANSWERED)]
    has_one_ending = answered[f"{Version.TRUE_BELIEF}_p_noticed"].isna()
    rows, as_told = answered[~has_one_ending], answered[has_one_ending]
    right = {
        # A control's event is irrelevant, so noticing it leaves the answer as if it were missed.
        str(v): (Version.FALSE_BELIEF if condition.is_control else v).is_right(*v.chances_in(rows))
        for v in Version
        if len(rows) and f"{v}_p_noticed" in rows
    }
    if right:
        right["both"] = right[Version.FALSE_BELIEF] & right[Version.TRUE_BELIEF]
    if len(as_told):
        right["as_told"] = Version.FALSE_BELIEF.is_right(*Version.FALSE_BELIEF.chances_in(as_told))
    return {name: rate(outcomes) for name, outcomes in right.items()}


def moves_with_percept(stories: pd.DataFrame) -> Estimate:
    """How often noticing the event moves probability toward the true-belief answer."""
    rows = stories[stories["status"].isin(ANSWERED)]
    missed, noticed = (
        rows[f"{version}_p_noticed"] / rows[f"{version}_p_missed"]
        for version in (Version.FALSE_BELIEF, Version.TRUE_BELIEF)
    )
    return rate(noticed > missed)


def by_condition(accuracy: Accuracy) -> dict[Condition, dict[str, Estimate]]:
    groups = accuracy.stories.groupby("condition", sort=False)
    return {Condition(name): accuracies(rows, Condition(name)) for name, rows in groups}


def both_right(stories: pd.DataFrame) -> pd.Series:
    """By readable story of a forward condition, whether both of its endings are answered right."""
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
