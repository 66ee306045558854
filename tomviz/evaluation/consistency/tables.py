"""The paper's Tables 1 to 4, with our rows among the published ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tomviz.artifacts.kinds.benchmark_run import NO_MODEL
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.evaluation.consistency.entries import OURS, Entry, entries
from tomviz.evaluation.consistency.labels import COLUMNS, TASKS
from tomviz.intervals import Estimate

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
_METRICS: dict[int, dict[Task, Sequence[str] | None]] = {
    1: {Task.CASINO: None, Task.CRAIGSLIST: None},
    2: {Task.FANTOM: ("all_star", "all"), Task.NEGOTIATIONTOM: ("all",)},
    3: {Task.FANTOM: None},
    4: {Task.NEGOTIATIONTOM: None},
}

Row = Mapping[Task, Entry]
"""One model and method, on each of a table's benchmarks that it has been through."""


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` has each heading's benchmark and metric."""

    number: int
    columns: Mapping[str, tuple[Task, str]]
    rows: Sequence[Row]

    @property
    def tasks(self) -> list[Task]:
        return list(_METRICS[self.number])

    @cached_property
    def notes(self) -> dict[str, int]:
        """Each note's number."""
        texts = dict.fromkeys(note for row in self.rows for e in row.values() for note in e.notes)
        return {text: number for number, text in enumerate(texts, start=1)}

    def entries(self, task: Task) -> list[Entry]:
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


def table(number: int, results: Sequence[object]) -> Table:
    columns: dict[str, tuple[Task, str]] = {}
    rows: dict[tuple[bool, str, str], dict[Task, Entry]] = {}
    for task, metrics in _METRICS[number].items():
        lead = f"{TASKS[task]} " if number == 2 else ""
        columns |= {lead + COLUMNS[task][m]: (task, m) for m in metrics or COLUMNS[task]}
        for entry in entries(task, results):
            if not (number == 2 and entry.is_control):
                rows.setdefault((entry.source != OURS, entry.model, entry.method), {})[task] = entry
    models = list(dict.fromkeys(key[:2] for key in rows))
    order = sorted(rows, key=lambda key: (key[0], key[1] == NO_MODEL, models.index(key[:2])))
    return Table(number, columns, [rows[key] for key in order])


def printed(entry: Entry, metric: str) -> str:
    found, spec = entry.scores[metric], "z.2f" if entry.task is Task.CRAIGSLIST else "z.1f"
    if isinstance(found, Estimate):
        return bracketed(found, spec=spec)
    return f"{found:{spec}}"


def bracketed(found: Estimate, sign: str = "", spec: str = "z.1f") -> str:
    return f"{found.value:{sign}{spec}} [{found.low:{spec}}, {found.high:{spec}}]"
