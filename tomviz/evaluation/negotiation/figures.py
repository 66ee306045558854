"""A scorecard's figures, each with its interval and its paired differences."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.negotiation.metrics import Metric
from tomviz.intervals import Estimate, draws_of, estimate


def score(metric: Metric, dialogues: Sequence[Dialogue], readings: Sequence[Any]) -> np.ndarray:
    return draws_of(_tallies(metric, dialogues, readings), metric.formula)


def figure(metric: str, method: str, found: Estimate, **more: object) -> dict[str, object]:
    """A row of a scorecard. With `versus`, it is the method's score less that other's."""
    return {"metric": metric, "method": method, "layer": None, "versus": "", **vars(found), **more}


def compare(
    metrics: Mapping[str, Metric],
    dialogues: Sequence[Dialogue],
    probes: Mapping[str, Sequence[Any]],
    baselines: Mapping[str, Sequence[Any]],
) -> list[dict[str, object]]:
    """Every method's score, and each probe's gain over its controls and over the best baseline.

    The first probe is the one being scored, and a control's name is its probe's with a suffix. The
    best baseline is picked on these very dialogues, which can only make a gain look smaller.
    """
    rows, main = [], next(iter(probes))
    controls = {p: own for p in probes if (own := [c for c in probes if c.startswith(f"{p}-")])}
    for name, metric in metrics.items():
        methods = {**probes, **baselines} if metric.compared else {main: probes[main]}
        draws = {method: score(metric, dialogues, read) for method, read in methods.items()}
        n = int(_tallies(metric, dialogues, probes[main]).any(1).sum())
        rows += [figure(name, method, estimate(own, n)) for method, own in draws.items()]
        if metric.compared:
            best = max(baselines, key=lambda baseline: draws[baseline][0])
            rows += [
                figure(name, probe, estimate(draws[probe] - draws[other], n), versus=other)
                for probe, own in controls.items()
                for other in (*own, best)
            ]
    return rows


def _tallies(metric: Metric, dialogues: Sequence[Dialogue], readings: Sequence[Any]) -> np.ndarray:
    return np.array([metric.tally(*pair) for pair in zip(dialogues, readings, strict=True)], float)
