"""Tables as CSV."""

from typing import Any

import pandas as pd

from tomviz.data.tables import guarded
from tomviz.errors import TomvizError
from tomviz.store.result import Result


def as_csv(rows: pd.DataFrame) -> bytes:
    """No text in it runs as a formula, whichever separator a spreadsheet splits it by."""
    safe = rows.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(_as_text)
    return safe.to_csv(index=False, float_format="%.6g").encode("utf-8-sig")


def result_csv(result: Result, table: str | None = None) -> bytes:
    """One of its tables, by default the main one."""
    tables = result.report.tables
    if not tables:
        raise TomvizError(f"{result.id} has no table to export. Export it whole, as a zip file.")
    if table and table.lower() not in tables:
        raise TomvizError(f"{result.id} has no table {table!r}. It has: {', '.join(tables)}.")
    return as_csv(tables[table.lower() if table else next(iter(tables))])


def _as_text(cell: Any) -> Any:
    return guarded(cell) if isinstance(cell, str) else cell
