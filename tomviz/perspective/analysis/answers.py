"""How often a model answers a study's stories correctly, before any edit."""

import pandas as pd

from tomviz.artifacts.kinds.study import ANSWERED, Study, Version
from tomviz.intervals import Estimate, rate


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
