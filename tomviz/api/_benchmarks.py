"""The benchmarks' questions, anyone's answers to them, and the paper's tables."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.api._arguments import typed
from tomviz.api._result import drawn, save_as
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.evaluation.judge.verdicts import EMBEDDER
from tomviz.evaluation.scoring import find_benchmark, score_file
from tomviz.evaluation.tables import findings, layout
from tomviz.evaluation.tables.findings import ladder
from tomviz.evaluation.tables.layout import table_csv, table_latex, table_records
from tomviz.store.catalogue import all_results
from tomviz.store.report import estimates_of


@typed
class Table:
    """From `table`. It prints its findings, and draws itself in a notebook."""

    def __init__(self, table: layout.Table) -> None:
        self._table = table

    def __repr__(self) -> str:
        return "\n".join([*findings.on_table(self._table), self._table.shown().to_string()])

    def _repr_html_(self) -> str:
        notes = [layout.UNITS, *(f"{mark}. {note}" for note, mark in self._table.notes.items())]
        words, shown = "\n".join(findings.on_table(self._table)), self._table.shown()
        return drawn(words) + str(shown.to_html(index=False)) + drawn("\n".join(notes))

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each score, ours or published, with the notes on how it was measured."""
        return pd.DataFrame(table_records(self._table))

    def items(self, score: int) -> pd.DataFrame:
        """A row for each question behind the score with that index. It needs the dataset."""
        if score not in (scores := self.scores).index:
            raise TomvizError(f"The table has scores 0 to {len(scores) - 1}, and not {score}.")
        *named, metric = scores.loc[score, ["model", "method", "benchmark", "source", "metric"]]
        entries = (one for row in self._table.rows for one in row.values())
        entry = next(e for e in entries if [e.model, e.method, e.task.name, e.source] == named)
        if not entry.origin:
            raise TomvizError("That is a published figure, so its items aren't here.")
        return pd.DataFrame(
            {"item": item.id, "context": item.context}
            | {name: own for name, own in vars(line).items() if name != "metrics"}
            for item in entry.origin.items(entry.task)
            for line in item.lines_in(metric)
        )

    def figures(self) -> dict[str, go.Figure]:
        """For each benchmark, how the scores fall from one question to all of them."""
        tasks = (task for task in self._table.tasks if task.ladder)
        return {task.title: ladder(self._table.entries(task)) for task in tasks}

    def save(self, path: str | Path) -> None:
        """As .csv, or as .tex for the booktabs package."""
        save_as(path, self._table, {".csv": table_csv, ".tex": lambda t: table_latex(t).encode()})


@typed
def table(number: int) -> Table:
    """One of Jafari et al.'s four tables, with your results among the published ones."""
    if number not in layout.TITLES:
        raise TomvizError(f"The paper has Tables 1 to {len(layout.TITLES)}, and not {number}.")
    return Table(layout.table(number, all_results()))


@typed
def questions(benchmark: str, *, full_context: bool = False) -> pd.DataFrame:
    """The `id`, `context` and `question` of each in the test split, without its answer."""
    return pd.DataFrame(map(asdict, find_benchmark(benchmark, full_context).prompts()))


@typed
def score(
    benchmark: str, answers: str | Path, *, full_context: bool = False, accessible: bool = False
) -> pd.DataFrame:
    """Each metric of a file of answers, with its 95% interval. `attrs` has the `notes` on them.

    What is missing or can't be parsed counts as wrong, with a warning.
    """
    task = find_benchmark(benchmark, full_context, accessible)
    scores = score_file(task, Path(answers).expanduser(), _embed)
    if scores.unparsed:
        warnings.warn(f"Missing or not parsed, and so wrong: {dict(scores.unparsed)}", stacklevel=3)
    rows = estimates_of({(name,): own for name, own in scores.figures.items()}, "metric")
    rows.attrs["notes"] = scores.notes
    return rows.set_index("metric")


def _embed(texts: Sequence[str]) -> np.ndarray:
    with Worker(ModelSpec()) as worker:
        return Client(worker).embed(EMBEDDER, texts)
