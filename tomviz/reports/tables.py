"""Tables as CSV and LaTeX."""

from itertools import product
from typing import Any

import pandas as pd

from tomviz.artifacts.artifact import Artifact
from tomviz.data.tables import guarded
from tomviz.errors import TomvizError
from tomviz.evaluation.tables.entries import as_released
from tomviz.evaluation.tables.layout import TITLES, UNITS, Table
from tomviz.intervals import Estimate
from tomviz.reports.kinds import exported_tables


def as_csv(rows: pd.DataFrame) -> bytes:
    """No text in it runs as a formula, whichever separator a spreadsheet splits it by."""
    safe = rows.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(_as_text)
    return safe.to_csv(index=False, float_format="%.6g").encode("utf-8-sig")


def artifact_csv(artifact: Artifact, table: str | None = None) -> bytes:
    """One of its tables, by default the main one."""
    tables = exported_tables(artifact)
    if not tables:
        raise TomvizError(f"{artifact.id} has no table to export. Export it whole, as a zip file.")
    if table and table.lower() not in tables:
        raise TomvizError(f"{artifact.id} has no table {table!r}. It has: {', '.join(tables)}.")
    return as_csv(tables[table.lower() if table else next(iter(tables))])


def table_records(table: Table) -> list[dict[str, object]]:
    """One for each score."""
    records = []
    for row, heading in product(range(len(table.rows)), table.columns):
        if cell := table.cell(row, heading):
            entry, metric = cell
            found = entry.scores[metric]
            bare = {"value": found, "low": None, "high": None, "n": entry.n}
            names = {
                "model": entry.model,
                "method": as_released(entry.method),
                "benchmark": entry.task.name,
            }
            figure = vars(found) if isinstance(found, Estimate) else bare
            more = {"source": entry.source, "notes": as_released(" ".join(entry.notes))}
            records.append({**names, "metric": metric, **figure, **more})
    return records


def table_csv(table: Table) -> bytes:
    return as_csv(pd.DataFrame(table_records(table)).astype({"n": "Int64"}))


def table_latex(table: Table) -> str:
    """Two `tabular`s for the booktabs package: the scores, and their notes."""
    notes = pd.DataFrame([("", UNITS), *((str(n), text) for text, n in table.notes.items())])
    scores = table.shown().to_latex(index=False, escape=True)
    under = notes.to_latex(
        index=False, header=False, escape=True, column_format=r"rp{.9\linewidth}"
    )
    return f"% Table {table.number}: {TITLES[table.number]}\n{scores}\n{under}"


def _as_text(cell: Any) -> Any:
    return guarded(cell) if isinstance(cell, str) else cell
