"""Steered replies set against plain ones, and a judge's verdicts on which is nearer a human's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd

from tomviz.artifacts import files as bundle
from tomviz.artifacts.model import ModelInfo

_FORMAT = 1
_TURN = {"dialogue": str, "turn": int, "entrant": str}
_TABLES: dict[str, bundle.Columns] = {
    "replies": {**_TURN, "strength": float, "text": str},
    "verdicts": {**_TURN, "versus": str, "outcome": str},
    "figures": {"entrant": str, "versus": str, "label": str, **bundle.ESTIMATE}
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


@dataclass(frozen=True, eq=False)
class Comparison:
    """`replies` and `verdicts` name turns and never their labels, which only `figures` totals.

    `validation` has what each strength scored on the turns that chose it.
    """

    kind: ClassVar[str] = "contest"

    folder: Path
    manifest: ComparisonManifest
    replies: pd.DataFrame
    verdicts: pd.DataFrame
    figures: pd.DataFrame
    validation: pd.DataFrame


def save_contest(contest: Comparison) -> None:
    files = {f"{name}.parquet": bundle.table_bytes(getattr(contest, name)) for name in _TABLES}
    bundle.write_bundle(contest.folder, _FORMAT, contest.manifest, files)


def load_contest(folder: Path) -> Comparison:
    manifest = bundle.read_manifest(folder, _FORMAT, ComparisonManifest)
    return Comparison(folder, manifest, *bundle.read_tables(folder, _TABLES))
