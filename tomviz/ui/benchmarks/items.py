"""The items that a score counts."""

from collections.abc import Callable
from functools import lru_cache

import streamlit as st

from tomviz.data.downloads import MissingDatasetError
from tomviz.errors import TomvizError
from tomviz.evaluation.metrics import MAIN, Item
from tomviz.evaluation.result import BenchmarkRun
from tomviz.evaluation.tables import findings
from tomviz.evaluation.tables.entries import Entry, Origin
from tomviz.evaluation.tables.layout import Table, printed
from tomviz.ui import datasets, files, view
from tomviz.ui.benchmarks import markup
from tomviz.ui.plots import kept
from tomviz.ui.text import literal

_FILTERS: dict[str, Callable[[Item, str], bool]] = {
    "all": lambda _item, _metric: True,
    "right": lambda item, metric: all(line.right for line in item.lines_in(metric)),
    "wrong": lambda item, metric: not item.passes(metric),
    "contradictory": lambda item, _metric: item.contradicts_itself,
}
_items_of = lru_cache(maxsize=8)(Origin.items)


def show(table: Table) -> None:
    st.subheader("Behind a score", anchor=False)
    entry, metric = _pick_score(table)
    st.markdown(literal(f"{printed(entry, metric)}, from {entry.source}. {' '.join(entry.notes)}"))
    if not entry.origin:
        st.info("This is a published figure, so its items aren't here. Choose one of our rows.")
        return
    result = entry.origin.result
    if isinstance(result, BenchmarkRun) and entry.origin.group == MAIN:
        with st.expander("Against the words alone, and what couldn't be parsed"):
            files.table(kept(findings.by_round, result), "by-round")
            unparsed = ", ".join(f"{name} ({n})" for name, n in result.manifest.unparsed.items())
            st.caption(literal(f"Not parsed, and so wrong: {unparsed or 'nothing'}."))
    try:
        _browse([i for i in _items_of(entry.origin, entry.task) if i.lines_in(metric)], metric)
    except MissingDatasetError:
        datasets.offer(entry.task.name, "It has the questions and their right answers.")
    except TomvizError as error:
        st.info(literal(str(error)))
    st.caption(literal(f"From `{result.manifest.command}`."))


def _pick_score(table: Table) -> tuple[Entry, str]:
    """The same choice as a click, for a keyboard or a link."""
    task = next(task for task in reversed(table.tasks) if task.headline)
    usual = findings.best_of_ours(table.entries(task)) or table.entries(task)[0]
    rows = {entry.name: number for number, row in enumerate(table.rows) for entry in row.values()}
    left, right = st.columns(2)
    with left:
        row = rows[view.choose(st.selectbox, "Row", "entry", rows, usual.name)]
    cells = {heading: cell for heading in table.columns if (cell := table.cell(row, heading))}
    headline = (h for h in cells if table.columns[h] == (task, task.headline))
    with right:
        first = next(headline, next(iter(cells)))
        return cells[view.choose(st.selectbox, "Score", "score", cells, first)]


def _browse(items: list[Item], metric: str) -> None:
    found = {name: {i.id: i for i in items if keep(i, metric)} for name, keep in _FILTERS.items()}
    left, right = st.columns(2)
    with left:
        only = view.choose(
            st.segmented_control,
            "Show",
            "only",
            _FILTERS,
            "all",
            lambda name: f"{name.capitalize()} ({len(found[name])})",
            wrap=True,
            required=True,
        )
    if not found[only]:
        st.info("There are none. Choose another kind.")
        return
    with right:
        item = found[only][
            view.choose(st.selectbox, "Item", "item", found[only], next(iter(found[only])))
        ]
    left, right = st.columns([2, 3], gap="large")
    left.container(key="item_context").html(markup.context(item))
    right.container(key="item_answers").html(markup.answers(item, metric))
