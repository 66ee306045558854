"""A study narrowed to some of its stories."""

from collections.abc import Collection
from dataclasses import dataclass

from tomviz.belief.study.result import Study
from tomviz.errors import TomvizError

_LEAST_KEPT = 2  # a mean of fewer has no interval


@dataclass(frozen=True, eq=False)
class Subset(Study):
    """It is for figures, and each story keeps the layer and α that the `whole` study gave it.

    Choosing them again would land on settings at which the references were never run.
    """

    whole: Study


def among(study: Study, stories: Collection[str]) -> Subset:
    tables = {name: own[own["story"].isin(stories)] for name, own in study.frames.items()}
    subset = Subset(study.folder, study.manifest, **tables, whole=whole_of(study))
    if (kept := len(subset.kept)) < _LEAST_KEPT:
        raise TomvizError(
            f"Too few of those stories are kept in {study.id}: it has {kept}, and a figure needs "
            f"{_LEAST_KEPT}."
        )
    return subset


def whole_of(study: Study) -> Study:
    return study.whole if isinstance(study, Subset) else study
