"""One of the paper's tables, and the items behind each score. All text in markup is escaped."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from html import escape
from urllib.parse import urlencode

import plotly.graph_objects as go
import streamlit as st

from tomviz.core.intervals import Estimate
from tomviz.data.downloads import MissingDatasetError
from tomviz.errors import TomvizError
from tomviz.evaluation.metrics import MAIN, Audience, Item, Line
from tomviz.evaluation.result import BenchmarkRun
from tomviz.evaluation.tables import findings, layout
from tomviz.evaluation.tables.entries import OURS, Entry, Origin
from tomviz.evaluation.tables.findings import ladder
from tomviz.evaluation.tables.layout import TITLES, Table, printed, table_csv, table_latex
from tomviz.evaluation.task import Benchmark
from tomviz.evaluation.tasks.fantom_sets import turns_in
from tomviz.ui import datasets, files, library, view
from tomviz.ui.negotiation.markup import bubble, fact, strong, tags
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

_table = lru_cache(maxsize=8)(layout.table)
_FILTERS: dict[str, Callable[[Item, str], bool]] = {
    "all": lambda _item, _metric: True,
    "right": lambda item, metric: all(line.right for line in item.lines_in(metric)),
    "wrong": lambda item, metric: not item.passes(metric),
    "contradictory": lambda item, _metric: item.contradicts_itself,
}
_items_of = lru_cache(maxsize=8)(Origin.items)
_VERDICTS = {True: "✓ Right", False: "✗ Wrong", None: "Scored by nearness"}


def show() -> None:
    st.markdown(
        "A model that really tracks a mind gives answers about it that agree. So these benchmarks "
        "ask about the same thing in several ways. **ALL** counts an item only if every answer is "
        "right. Our rows are shaded, among the published ones."
    )
    table = _pick_table()
    _show_scores(table)
    for sentence in findings.on_table(table):
        finding(sentence)
    _show_notes(table)
    with st.container(key="chosen"):
        _show_items(table)
    _show_ladders(table)


def _pick_table() -> Table:
    number = view.choose(
        st.segmented_control,
        "Table",
        "table",
        TITLES,
        4,
        lambda n: f"Table {n}: {TITLES[n]}",
        required=True,
        label_visibility="collapsed",
    )
    return _table(number, tuple(library.results()))


def _show_scores(table: Table) -> None:
    left, right = st.columns([1, 3], vertical_alignment="bottom")
    with left:
        orders = (None, *table.columns)
        order = view.choose(
            st.selectbox, "Sort by", "sort", orders, None, lambda own: own or "The paper's order"
        )
    st.html(_scores(table, order))
    has_star = any(heading.endswith("ALL*") for heading in table.columns)
    right.caption(
        f"Click a heading to sort by it, and a bold score to open its items. {layout.UNITS}"
        + " ALL\\* also needs the answers in free words to be right." * has_star
    )


def _show_notes(table: Table) -> None:
    with st.expander("The numbered notes"):
        st.caption("  \n".join(f"**{n}** {literal(note)}" for note, n in table.notes.items()))
    name = f"table-{table.number}"
    with st.container(horizontal=True):
        files.download("CSV", partial(table_csv, table), f"{name}.csv")
        files.download("LaTeX", partial(table_latex, table), f"{name}.tex")


def _show_ladders(table: Table) -> None:
    for task in (task for task in table.tasks if task.ladder):
        st.subheader(f"{task.title}: from one question to all of them", anchor=False)
        finding(findings.on_ladder(table.entries(task)))
        plot(kept(_ladder, table, task), f"ladder_{task.name}")


def _ladder(table: Table, task: Benchmark) -> go.Figure:
    return ladder(table.entries(task))


def _show_items(table: Table) -> None:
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
    left.container(key="item_context").html(_context(item))
    right.container(key="item_answers").html(_answers(item, metric))


def _scores(table: Table, order: str | None) -> str:
    """The best at the heading `order` first. On a phone, each row becomes a card."""

    def score(row: int) -> float:
        cell = table.cell(row, order or "")
        found = cell[0].scores[cell[1]] if cell else -math.inf
        return found.value if isinstance(found, Estimate) else found

    shown = table.shown().to_dict("records")
    headings = "".join(
        f'<th><button data-choices="{escape(urlencode({"sort": heading}))}">'
        f"{escape(heading)}{' ↓' * (heading == order)}</button></th>"
        for heading in table.columns
    )
    rows = []
    for number in sorted(range(len(shown)), key=score, reverse=True):
        row = {name: escape(text) for name, text in shown[number].items()}
        about = f"{row['Source']}, n = {row['n']}" + f", notes {row['Notes']}" * bool(row["Notes"])
        cells = (_score(table, number, heading, row[heading]) for heading in table.columns)
        rows.append(
            f'<tr class="{"tv-ours" * (row["Source"] == OURS)}"><th>{row["Model"]} · '
            f"{row['Method']}<small>{about}</small></th>{''.join(cells)}</tr>"
        )
    head = f"<thead><tr><th></th>{headings}</tr></thead>"
    return f'<table class="tv-table tv-scores">{head}<tbody>{"".join(rows)}</tbody></table>'


def _score(table: Table, row: int, heading: str, printed: str) -> str:
    value, _, interval = printed.partition(" ")
    cell = table.cell(row, heading)
    if cell and cell[0].origin and cell[0].origin.has_items:
        choices = escape(urlencode({"entry": cell[0].name, "score": heading, "item": ""}))
        value = f'<button data-choices="{choices}">{value}</button>'
    label = f' data-label="{escape(heading)}"' * bool(cell)
    return f"<td{label}>{value}<small>{interval}</small></td>"


def _context(item: Item) -> str:
    if item.audience:
        return _with_audience(item.context, item.audience)
    return f'<div class="tv-script">{escape(item.context)}</div>'


def _answers(item: Item, metric: str) -> str:
    """Those that count in `metric` come first, and the rest are faint."""
    lines = sorted(item.lines, key=lambda line: metric not in line.metrics)
    shown = [_line(line, metric in line.metrics) for line in lines]
    shown += [_folded("Its reasoning", item.reasoning), _folded("Its whole answer", item.response)]
    return "".join(shown)


def _with_audience(script: str, audience: Audience) -> str:
    leaver = audience.leaver
    known = tags("Heard it:", audience.heard) + tags("Missed it:", audience.missed or ["nobody"])
    turns = (
        bubble(f"{who} · {leaver} is away", text, "tv-reply tv-away")
        if number in audience.away
        else bubble(who, text, "tv-reply")
        for number, (who, text) in enumerate(turns_in(script))
    )
    inferred = f"Dashed turns are {leaver}'s longest silence, taken as their time away."
    return (
        f'<div class="tv-stack">{known}{_folded(f"What {leaver} missed", audience.summary)}'
        f"{fact(inferred, '')}{''.join(turns)}</div>"
    )


def _line(line: Line, counts: bool) -> str:
    style = "tv-line" + " tv-faint" * (not counts) + " tv-clash" * bool(line.clashes)
    truth = "" if line.right else fact("The right answer", escape(line.truth))
    clashes = "".join(f'<div class="tv-note">{strong(f"⚠ {text}")}</div>' for text in line.clashes)
    return (
        f'<div class="{style}"><div class="tv-answer"><span class="tv-script">{escape(line.asked)}'
        f"</span>{strong(_VERDICTS[line.right])}</div>"
        f'<div class="tv-facts">{fact("It said", escape(line.said))}{truth}</div>'
        f"{clashes}{_folded('Its reasoning', line.reasoning)}</div>"
    )


def _folded(title: str, text: str) -> str:
    body = f'<summary>{escape(title)}</summary><div class="tv-script">{escape(text)}</div>'
    return f'<details class="tv-note">{body}</details>' if text else ""
