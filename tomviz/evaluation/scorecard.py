"""A scorecard's figures, each with its interval and its paired differences."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from tomviz.core.intervals import Estimate
from tomviz.evaluation.method import Scored
from tomviz.evaluation.metrics import Tallies, Tally, by_metric, figure
from tomviz.evaluation.task import ReadingTask
from tomviz.evaluation.tasks.forms import FormTask
from tomviz.negotiation.dialogues.dialogue import Dialogue

Row = dict[str, object]
Readings = Mapping[str, Sequence[Any]]
"""By method, its reading of each test dialogue. A control is its method's name and a suffix."""


def row(metric: str, method: str, found: Estimate, **more: object) -> Row:
    """A row of a scorecard. With `versus`, it is the method's score less that other's."""
    return {"metric": metric, "method": method, "layer": None, "versus": "", **vars(found), **more}


def rows_of(tallies: Mapping[str, Mapping[str, Sequence[Tally]]], **more: object) -> list[Row]:
    """From each method's tallies of each metric."""
    return [
        row(metric, method, figure(own[metric]), **more)
        for metric in next(iter(tallies.values()))
        for method, own in tallies.items()
    ]


def tallied(
    tally: Callable[[Dialogue, Any], Tallies], test: Sequence[Dialogue], read: Sequence[Any]
) -> dict[str, list[Tally]]:
    return by_metric([tally(*pair) for pair in zip(test, read, strict=True)])


def scored(
    task: ReadingTask,
    test: Sequence[Dialogue],
    methods: Readings,
    baselines: Readings,
    by_layer: Mapping[int, Readings],
    diagnose: Callable[[Dialogue, Any], Tallies],
    more: Sequence[Row] = (),
) -> Scored:
    """The first of `methods` is the one being scored, and it alone is also `diagnose`d."""
    main, rows = next(iter(methods)), _compared(task, test, methods, baselines)
    rows += rows_of({main: tallied(diagnose, test, methods[main])})
    for layer, readings in by_layer.items():
        own = {m: tallied(task.tally_reading, test, read) for m, read in readings.items()}
        rows += rows_of(own, layer=layer)
    figures = pd.DataFrame([*rows, *more]).astype({"layer": "Int64"})
    if not isinstance(task, FormTask) or task.answered:  # whose answers are a run of their own
        return figures, None
    said = [
        (dialogue.id, method, layer, *task.say(dialogue, reading))
        for layer, readings in [(None, {**methods, **baselines}), *by_layer.items()]
        for method, read in readings.items()
        if layer is None or "-" not in method
        for dialogue, reading in zip(test, read, strict=True)
    ]
    replies = pd.DataFrame(said, columns=["id", "method", "layer", "response"])
    return figures, replies.astype({"layer": "Int64"})


def _compared(
    task: ReadingTask, test: Sequence[Dialogue], methods: Readings, baselines: Readings
) -> list[Row]:
    """Every score, and each method's gain over its controls and over the best baseline.

    The best baseline is picked on these very dialogues, which can only make a gain look smaller.
    """
    rows, every = [], {**methods, **baselines}
    tallies = {method: tallied(task.tally_reading, test, read) for method, read in every.items()}
    controls = {m: its for m in methods if (its := [c for c in methods if c.startswith(f"{m}-")])}
    for metric in next(iter(tallies.values())):
        own = {method: each[metric] for method, each in tallies.items()}
        found = {method: figure(own[method]) for method in every}
        best = max(baselines, key=lambda name: found[name].value)
        rows += [row(metric, method, found[method]) for method in every]
        rows += [
            row(metric, method, figure(own[method], own[other]), versus=other)
            for method, others in controls.items()
            for other in (*others, best)
        ]
    return rows
