"""The paper's tables as records, CSV and LaTeX."""

from itertools import product

import pandas as pd

from tomviz.core.intervals import Estimate
from tomviz.evaluation.tables.layout import TITLES, UNITS, Table
from tomviz.store.tables import as_csv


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
                "method": entry.method,
                "benchmark": entry.task.name,
            }
            figure = vars(found) if isinstance(found, Estimate) else bare
            more = {"source": entry.source, "notes": " ".join(entry.notes)}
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
