"""What any result says for itself: its summary, its tables and its figures."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

import pandas as pd
import plotly.graph_objects as go

from tomviz.core import style
from tomviz.core.intervals import Estimate
from tomviz.errors import TomvizError
from tomviz.store.files import ESTIMATE
from tomviz.store.result import Result

Kind = TypeVar("Kind", bound=Result)

Summary = tuple[Any, list[str]]
"""A value for --json, and lines of text."""
Files = dict[str, bytes]


class Report(Generic[Kind]):
    """It serves for any kind of result. A kind's own subclass overrides what it can do better."""

    def __init__(self, result: Kind) -> None:
        self.result = result

    @property
    def title(self) -> str:
        return self.result.id

    @property
    def introduction(self) -> list[str]:
        """The paragraphs with which its HTML page opens."""
        return [
            line.replace(self.result.manifest.command, self.shared_command)
            for line in self.summary()[1]
        ]

    @property
    def shared_command(self) -> str:
        """Its command, as other people may see it."""
        return self.result.manifest.command

    def summary(self) -> Summary:
        result, tables = self.result, self.result.frames
        lines = [f"{result.manifest.command} ({result.id})"]
        lines += [f"{n}\n{own.to_string(index=False, max_rows=20)}" for n, own in tables.items()]
        value = {"id": result.id, "manifest": result.manifest}
        return value | {name: records(own) for name, own in tables.items()}, lines

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """As a spreadsheet should have them, the main one first."""
        return dict(sorted(self.result.frames.items(), key=lambda named: named[0] != "figures"))

    @property
    def estimates(self) -> pd.DataFrame | None:
        """What it measured: a `value`, `low`, `high` and `n`, after the columns that name each."""
        return None

    def figures(self) -> dict[str, go.Figure]:
        """By caption. By default, there is one for each value of the estimates' first column."""
        if (rows := self.estimates) is None:
            return {}
        first, *others = _labels_of(rows)
        return {
            str(name): style.estimate_dots(own[others].astype(str).agg(", ".join, axis=1), own)
            for name, own in rows.groupby(first, sort=False)
        }

    @property
    def listing(self) -> tuple[str, pd.DataFrame | None]:
        """The heading and the table with which its HTML page ends."""
        return "Figures, with 95% intervals", self.estimates

    def check(self) -> None:
        """Work out what the pages will, so that an import that only looks right fails at once."""
        self.summary()

    def exported(self, files: Files) -> Files:
        """Its files as they go into a zip file."""
        return files

    def imported(self, files: Files) -> Files:
        """Its files as they are to be stored, from those that came in a zip file."""
        return files


def side_by_side(results: Sequence[Result]) -> pd.DataFrame:
    """The estimates that results of one kind share, with a row for each result and estimate."""
    if len({one.id for one in results}) < max(2, len(results)):
        raise TomvizError("Name two or more different results to compare.")
    if len(kinds := {one.kind: one.report.estimates for one in results}) > 1:
        raise TomvizError(f"Only results of one kind compare, and these are {' and '.join(kinds)}.")
    tables = {one.id: own for one in results if (own := one.report.estimates) is not None}
    if unmeasured := [one.id for one in results if one.id not in tables]:
        raise TomvizError(f"{unmeasured[0]} measures nothing that could be compared.")
    rows = pd.concat(tables, names=["result"]).reset_index("result").reset_index(drop=True)
    labels = _labels_of(rows)[1:]
    groups = rows.groupby(labels, sort=False, dropna=False)
    shared = groups.ngroup()[groups["result"].transform("nunique") == len(results)]
    if shared.empty:
        raise TomvizError("These results have no figure in common.")
    order = shared.sort_values(kind="stable").index
    return rows.loc[order, [*labels, "result", *ESTIMATE]].reset_index(drop=True)


def of_side_by_side(results: Sequence[Result]) -> Summary:
    rows, lines = side_by_side(results), ["Each has its 95% interval. They aren't paired."]
    for labels, own in rows.groupby(_labels_of(rows)[:-1], sort=False, dropna=False):
        lines.append(", ".join(str(label) for label in labels if pd.notna(label) and label != ""))
        lines += [
            f"  {row.result}: {row.value:.3g} ({row.low:.3g} to {row.high:.3g}, n = {row.n})"
            for row in own.itertuples()
        ]
    return {"estimates": records(rows)}, lines


def estimates_of(named: Mapping[Any, Estimate], *labels: str) -> pd.DataFrame:
    rows = [(*key, *vars(estimate).values()) for key, estimate in named.items()]
    return pd.DataFrame(rows, columns=[*labels, *ESTIMATE])


def records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def listed(table: pd.DataFrame) -> list[str]:
    width, lines = max(map(len, table.columns)) + 2, []
    for title, row in table.iterrows():
        lines += [str(title), *(f"  {name:{width}}{cell}" for name, cell in row.items() if cell)]
    return lines


def _labels_of(estimates: pd.DataFrame) -> list[str]:
    return [name for name in estimates if name not in ESTIMATE]
