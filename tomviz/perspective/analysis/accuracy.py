"""How often an accuracy run's items are right, in groups, and how two runs differ."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import pandas as pd

from tomviz.artifacts.kinds.accuracy import AS_TOLD, ITEM, Accuracy
from tomviz.artifacts.kinds.study import Version
from tomviz.data.stories import Condition
from tomviz.errors import TomvizError
from tomviz.intervals import Estimate, net_rate, rate

BOTH = "both"
"""Both endings of one story: a model that leans to one answer gets half of the others for free."""

_VERSIONS = (Version.FALSE_BELIEF.value, Version.TRUE_BELIEF.value, BOTH, AS_TOLD)


def rates(accuracy: Accuracy, by: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each group and version, with its estimate. By default, a group is a condition."""
    return _estimates(_outcomes(accuracy), _checked(accuracy, by), rate)


def leads(first: Accuracy, second: Accuracy, by: Sequence[str] = ()) -> pd.DataFrame:
    """The second's paired lead over the first, on the items that both answered."""
    one, other = first.manifest, second.manifest
    if one.source != other.source and one.checksum != other.checksum:
        raise TomvizError(f"{first.id} and {second.id} are of different stories.")
    theirs = _outcomes(second).set_index(ITEM)["right"].rename("theirs")
    paired = _outcomes(first).join(theirs, ITEM, "inner")
    paired["right"] = paired["theirs"].astype(int) - paired["right"].astype(int)
    return _estimates(paired, _checked(first, by), net_rate)


def by_condition(accuracy: Accuracy) -> dict[Condition, dict[str, Estimate]]:
    """Each version's accuracy. A condition in which nothing could be read has none."""
    found: dict[Condition, dict[str, Estimate]] = {
        Condition(name): {} for name in accuracy.items["condition"].unique()
    }
    for row in rates(accuracy).itertuples():
        found[Condition(row.condition)][row.version] = Estimate.in_row(row)
    return found


def lines(accuracy: Accuracy, by: Sequence[str] = ()) -> list[str]:
    manifest, table = accuracy.manifest, rates(accuracy, by)
    said = [f"{manifest.command} ({manifest.readout} readout)"]
    for group, rows in table.groupby(_checked(accuracy, by), sort=False):
        said.append(", ".join(name or "(blank)" for name in group))
        said += [f"  {row.version:14}{Estimate.in_row(row)}" for row in rows.itertuples()]
    return said


def _outcomes(accuracy: Accuracy) -> pd.DataFrame:
    """The answered items, with one more for both endings of each story that has two."""
    items = accuracy.answered
    stories = items[items["version"] != AS_TOLD].groupby(ITEM[:2], sort=False)
    both = stories.head(1).assign(version=BOTH, right=stories["right"].transform("all"))
    return pd.concat([items, both], ignore_index=True)


def _checked(accuracy: Accuracy, by: Sequence[str]) -> list[str]:
    known = {name.lower(): name for name in accuracy.groupings}
    if unknown := [name for name in by if name.lower() not in known]:
        names = ", ".join(accuracy.groupings)
        raise TomvizError(f"These stories have no column {unknown[0]!r}. They have: {names}.")
    return list(dict.fromkeys(known[name.lower()] for name in by)) or ["condition"]


def _estimates(
    outcomes: pd.DataFrame, by: list[str], estimate: Callable[[pd.Series], Estimate]
) -> pd.DataFrame:
    rows = [
        (*group, version, *asdict(estimate(own)).values())
        for group, items in outcomes.groupby(by, sort=False)
        for version in _VERSIONS
        if len(own := items.loc[items["version"] == version, "right"])
    ]
    return pd.DataFrame(rows, columns=[*by, "version", "value", "low", "high", "n"])
