"""A scorecard's figures, each with its interval and its paired differences."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.method import Scored
from tomviz.evaluation.metrics import Tallies, Tally, by_metric, draws
from tomviz.evaluation.task import ReadingTask
from tomviz.evaluation.tasks.forms import FormTask
from tomviz.intervals import Estimate, estimate

Readings = Mapping[str, Sequence[Any]]
"""By method, its reading of each test dialogue. A control is its method's name and a suffix."""


def figure(metric: str, method: str, found: Estimate, **more: object) -> dict[str, object]:
    """A row of a scorecard. With `versus`, it is the method's score less that other's."""
    return {"metric": metric, "method": method, "layer": None, "versus": "", **vars(found), **more}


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
) -> Scored:
    """The first of `methods` is the one being scored, and it alone is also `diagnose`d."""
    main, rows = next(iter(methods)), _compared(task, test, methods, baselines)
    for metric, tallies in tallied(diagnose, test, methods[main]).items():
        rows.append(figure(metric, main, estimate(draws(tallies), len(test))))
    for layer, readings in by_layer.items():
        own = {m: tallied(task.tally_reading, test, read) for m, read in readings.items()}
        rows += [
            figure(metric, method, estimate(draws(own[method][metric]), len(test)), layer=layer)
            for metric in next(iter(own.values()))
            for method in own
        ]
    figures = pd.DataFrame(rows).astype({"layer": "Int64"})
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
) -> list[dict[str, object]]:
    """Every score, and each method's gain over its controls and over the best baseline.

    The best baseline is picked on these very dialogues, which can only make a gain look smaller.
    """
    rows, every = [], {**methods, **baselines}
    tallies = {method: tallied(task.tally_reading, test, read) for method, read in every.items()}
    controls = {m: own for m in methods if (own := [c for c in methods if c.startswith(f"{m}-")])}
    for metric, first in next(iter(tallies.values())).items():
        drawn = {method: draws(own[metric]) for method, own in tallies.items()}
        n, best = sum(tally.n > 0 for tally in first), max(baselines, key=lambda b: drawn[b][0])
        rows += [figure(metric, method, estimate(own, n)) for method, own in drawn.items()]
        rows += [
            figure(metric, method, estimate(drawn[method] - drawn[other], n), versus=other)
            for method, own in controls.items()
            for other in (*own, best)
        ]
    return rows
