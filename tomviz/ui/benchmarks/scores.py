"""One of the paper's tables, whose scores can be clicked."""

from functools import lru_cache, partial

import plotly.graph_objects as go
import streamlit as st

from tomviz.evaluation.tables import findings, layout
from tomviz.evaluation.tables.findings import ladder
from tomviz.evaluation.tables.layout import TITLES, Table, table_csv, table_latex
from tomviz.evaluation.task import Benchmark
from tomviz.ui import files, library, view
from tomviz.ui.benchmarks import markup
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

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
    order = st.session_state.get(key := f"order_{table.number}")
    st.html(markup.scores(table, order))
    left, right = st.columns([1, 3], vertical_alignment="bottom")
    left.selectbox("Sort by", list(table.columns), None, key=key, placeholder="The paper's order")
    has_star = any(heading.endswith("ALL*") for heading in table.columns)
    right.caption(
        f"Click a bold score to open its items. {layout.UNITS}"
        + " ALL\\* also needs the answers in free words to be right." * has_star
    )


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
