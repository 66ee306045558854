"""One of the paper's tables, whose scores can be clicked."""

from functools import lru_cache, partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tomviz.charts import style
from tomviz.charts.consistency import ladder
from tomviz.evaluation.tables import findings, layout
from tomviz.evaluation.tables.entries import OURS
from tomviz.evaluation.tables.layout import TITLES, Table
from tomviz.evaluation.task import Benchmark
from tomviz.reports.tables import table_csv, table_latex
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

_OUR_ROW = "background-color: rgba(108, 99, 217, 0.12);"
_OPENS = f"color: {style.TRUE_BELIEF}; font-weight: bold;"
_ROW_PIXELS, _LETTER_PIXELS, _MARGIN_PIXELS = 28, 6.4, 18
_table = lru_cache(maxsize=8)(layout.table)


def pick_table() -> Table:
    number = view.choose(
        st.segmented_control,
        "Table",
        "table",
        TITLES,
        2,
        lambda n: f"Table {n}: {TITLES[n]}",
        required=True,
        label_visibility="collapsed",
    )
    return _table(number, tuple(library.results()))


def show(table: Table) -> None:
    def look(row: int, heading: str) -> str:
        cell = table.cell(row, heading)
        opens = cell and cell[0].origin and cell[0].origin.has_items
        return _OUR_ROW * (shown["Source"][row] == OURS) + _OPENS * bool(opens)

    def column(name: str) -> Any:
        """Streamlit's own widths would clip our few long cells among the many short ones."""
        longest = max(len(text) for text in (name, *shown[name]))
        width = round(_LETTER_PIXELS * longest) + _MARGIN_PIXELS
        return st.column_config.Column(width=width, pinned=name in ("Model", "Method"))

    key, shown = f"table_{table.number}", table.shown()
    st.dataframe(
        shown.style.apply(lambda row: [look(row.name, name) for name in row.index], axis=1),
        hide_index=True,
        height="content",
        row_height=_ROW_PIXELS,
        column_config={name: column(name) for name in shown},
        key=key,
        on_select=partial(_on_click, table, key),
        selection_mode="single-cell",
    )
    hint = "Scroll sideways for more columns, and click a bold score to open its items below."
    st.caption(f"{hint} {layout.UNITS}")


def show_notes(table: Table) -> None:
    st.caption("  \n".join(f"**{n}** {literal(note)}" for note, n in table.notes.items()))
    name = f"table-{table.number}"
    with st.container(horizontal=True):
        files.download("CSV", partial(table_csv, table), f"{name}.csv")
        files.download("LaTeX", partial(table_latex, table), f"{name}.tex")


def show_ladders(table: Table) -> None:
    for task in (task for task in table.tasks if task.ladder):
        st.subheader(f"{task.title}: from one question to all of them", anchor=False)
        finding(findings.on_ladder(table.entries(task)))
        plot(kept(_ladder, table, task), f"ladder_{task.name}")


def _ladder(table: Table, task: Benchmark) -> go.Figure:
    return ladder(table.entries(task))


def _on_click(table: Table, key: str) -> None:
    for row, heading in st.session_state[key]["selection"]["cells"]:
        if cell := table.cell(row, heading):
            view.remember(entry=cell[0].key, score=heading, item=None)
