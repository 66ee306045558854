"""Steered replies set against plain ones, and a judge's verdicts on which is nearer a human's."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from tomviz.core.model import ModelInfo
from tomviz.store.files import ESTIMATE, Columns
from tomviz.store.result import KINDS, Result

_TURN = {"dialogue": str, "turn": int, "entrant": str}
_TABLES: dict[str, Columns] = {
    "replies": {**_TURN, "strength": float, "text": str},
    "verdicts": {**_TURN, "versus": str, "outcome": str},
    "figures": {"entrant": str, "versus": str, "label": str, **ESTIMATE}
    | dict.fromkeys(("win", "loss", "tie", "failure"), int),
    "validation": {"entrant": str, "strength": float, "similarity": float, "n": int},
}


@dataclass(frozen=True)
class ComparisonManifest:
    """`parts` are the ids of the agent and its adapters, which spoke `per_label` turns a label.

    `judges` are a service's models. With none, similarity under `embedder` stood in for them.
    """

    model: ModelInfo
    parts: tuple[str, ...]
    per_label: int
    checksum: str
    command: str
    strengths: Mapping[str, float]
    embedder: str
    judges: tuple[str, ...] = ()


@KINDS.add
@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """`replies` and `verdicts` name turns and never their labels, which only `figures` totals.

    Their column "entrant" names a steering method or a control. `validation` has what each
    strength scored on the turns that chose it.
    """

    kind = "contest"
    reporter = "tomviz.evaluation.judge.report:ComparisonReport"
    tables = _TABLES

    manifest: ComparisonManifest
    replies: pd.DataFrame
    verdicts: pd.DataFrame
    figures: pd.DataFrame
    validation: pd.DataFrame

    @property
    def extent(self) -> tuple[float, ...]:
        return (self.manifest.per_label,)
