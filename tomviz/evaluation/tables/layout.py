"""The paper's Tables 1 to 4 with our rows among theirs, as text, records, CSV and LaTeX.

Table 2 also has any other benchmarks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import pandas as pd

from tomviz.core.intervals import Estimate
from tomviz.errors import TomvizError
from tomviz.evaluation.marks import scores_of
from tomviz.evaluation.result import NO_MODEL, BenchmarkRun
from tomviz.evaluation.tables.entries import OURS, Entry, entries
from tomviz.evaluation.task import Benchmark, Case, benchmarks
from tomviz.store.tables import as_csv

TITLES = {
    1: "Reading priorities and prices",
    2: "Consistency",
    3: "FANToM in full",
    4: "NegotiationToM in full",
}
UNITS = (
    "Percentages, but for R². Brackets hold 95% intervals, and none were published. n counts "
    "dialogues in Table 1, NegotiationToM's rounds and FANToM's sets; ? is not stated."
)
_SUMMARY = 2
_PAPER_TASKS = {
    1: ("casino", "craigslist"),
    2: ("fantom", "negotiationtom"),
    3: ("fantom",),
    4: ("negotiationtom",),
}
Row = Mapping[Benchmark, Entry]
"""One model and method, on each of a table's benchmarks that it has been through."""


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` has each heading's benchmark and metric."""

    number: int
    columns: Mapping[str, tuple[Benchmark, str]]
    rows: Sequence[Row]

    @property
    def tasks(self) -> list[Benchmark]:
        return list(dict.fromkeys(task for task, _ in self.columns.values()))

    @cached_property
    def notes(self) -> dict[str, int]:
        """Each note's number."""
        texts = dict.fromkeys(note for row in self.rows for e in row.values() for note in e.notes)
        return {text: number for number, text in enumerate(texts, start=1)}

    def entries(self, task: Benchmark) -> list[Entry]:
        return [row[task] for row in self.rows if task in row]

    def cell(self, row: int, heading: str) -> tuple[Entry, str] | None:
        """The entry and the metric at that place, if a score stands there."""
        task, metric = self.columns.get(heading, (None, ""))
        entry = self.rows[row].get(task) if task else None
        return (entry, metric) if entry and metric in entry.scores else None

    def shown(self) -> pd.DataFrame:
        return pd.DataFrame(map(self._shown, range(len(self.rows))))

    def _shown(self, number: int) -> dict[str, str]:
        row = self.rows[number]
        first, cells = next(iter(row.values())), {h: self.cell(number, h) for h in self.columns}
        marks = sorted({self.notes[note] for entry in row.values() for note in entry.notes})
        return {
            "Model": first.model,
            "Method": first.method,
            "n": " / ".join(str(entry.n or "?") for entry in row.values()),
            "Source": " / ".join(dict.fromkeys(entry.source for entry in row.values())),
            "Notes": ", ".join(map(str, marks)),
            **{heading: printed(*cell) if cell else "" for heading, cell in cells.items()},
        }


class _Unknown(Benchmark):
    """It stands in for a stored run's task, where the plugin that defined it isn't loaded."""

    def __init__(self, run: BenchmarkRun) -> None:
        self.name = self.title = run.manifest.task
        self.columns = {metric: self.columns.get(metric, metric) for metric in scores_of(run)}

    def cases(self) -> list[Case]:
        raise TomvizError(f"To see its items, add the plugin for {self.name} to TOMVIZ_PLUGINS.")


def _others(results: Sequence[object]) -> list[Benchmark]:
    """The benchmarks that have been run, and aren't the paper's."""
    runs = {run.manifest.task: run for run in results if isinstance(run, BenchmarkRun)}
    names = sorted(set(runs).difference(*_PAPER_TASKS.values()))
    return [benchmarks().get(name) or _Unknown(runs[name]) for name in names]


def table(number: int, results: Sequence[object]) -> Table:
    is_summary, papers = number == _SUMMARY, [benchmarks()[name] for name in _PAPER_TASKS[number]]
    columns: dict[str, tuple[Benchmark, str]] = {}
    rows: dict[tuple[bool, str, str], dict[Benchmark, Entry]] = {}
    for task in papers + _others(results) if is_summary else papers:
        lead, is_cut = f"{task.title} " * is_summary, is_summary and task in papers
        shown = [metric for metric in task.columns if not is_cut or metric in ("all_star", "all")]
        columns |= {lead + task.columns[metric]: (task, metric) for metric in shown}
        for entry in entries(task, results):
            if not (is_summary and entry.is_control):
                rows.setdefault((entry.source != OURS, entry.model, entry.method), {})[task] = entry
    models = list(dict.fromkeys(key[:2] for key in rows))
    order = sorted(rows, key=lambda key: (key[0], key[1] == NO_MODEL, models.index(key[:2])))
    return Table(number, columns, [rows[key] for key in order])


def printed(entry: Entry, metric: str) -> str:
    found, spec = entry.scores[metric], "z.2f" if entry.task.name == "craigslist" else "z.1f"
    if isinstance(found, Estimate):
        return bracketed(found, spec=spec)
    return f"{found:{spec}}"


def bracketed(found: Estimate, sign: str = "", spec: str = "z.1f") -> str:
    return f"{found.value:{sign}{spec}} [{found.low:{spec}}, {found.high:{spec}}]"


def table_records(table: Table) -> list[dict[str, object]]:
    """One for each score."""
    records = []
    for row, heading in product(range(len(table.rows)), table.columns):
        if cell := table.cell(row, heading):
            entry, metric = cell
            found = entry.scores[metric]
            bare = {"value": found, "low": None, "high": None, "n": entry.n}
            names = {"model": entry.model, "method": entry.method, "benchmark": entry.task.name}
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
