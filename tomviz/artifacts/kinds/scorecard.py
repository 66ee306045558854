"""Scores on one task, and their bundle on disk."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

import pandas as pd

from tomviz.artifacts import files as bundle
from tomviz.artifacts.model import ModelInfo

_FORMAT = 1
_FIGURES = {"metric": str, "method": str, "layer": int, "versus": str, **bundle.ESTIMATE}
_SPOKEN = {"dialogue": str, "dial": str, "voice": str, "text": str, "hit": bool}
_READ = {"id": str, "method": str, "layer": int, "response": str}


class Task(StrEnum):
    CASINO = "casino"
    NEGOTIATIONTOM = "negotiationtom"
    CRAIGSLIST = "craigslist"
    FANTOM = "fantom"
    HINTS = "hints"
    STEERING = "steering"


@dataclass(frozen=True)
class ScorecardManifest:
    """`part` is the id of the trained part that was scored, on `n` dialogues of `split`."""

    model: ModelInfo
    task: Task
    part: str
    split: str
    n: int
    checksum: str
    command: str
    strength: float | None = None


@dataclass(frozen=True, eq=False)
class Scorecard:
    """`figures` has a row for each metric and method, and for each paired difference.

    It holds only totals, from which no dataset's labels can be worked out. Steering also has the
    agent's `replies`, and the tasks of the paper's Table 1 may have each method's.
    """

    kind: ClassVar[str] = "scores"

    folder: Path
    manifest: ScorecardManifest
    figures: pd.DataFrame
    replies: pd.DataFrame | None = None


def save_scorecard(card: Scorecard) -> None:
    tables = {"figures": card.figures, "replies": card.replies}
    files = {f"{k}.parquet": bundle.table_bytes(t) for k, t in tables.items() if t is not None}
    bundle.write_bundle(card.folder, _FORMAT, card.manifest, files)


def load_scorecard(folder: Path) -> Scorecard:
    manifest = bundle.read_manifest(folder, _FORMAT, ScorecardManifest)
    replies, is_steering = None, manifest.task is Task.STEERING
    if is_steering or (folder / "replies.parquet").exists():
        replies = bundle.read_table(folder, "replies", _SPOKEN if is_steering else _READ)
    return Scorecard(folder, manifest, bundle.read_table(folder, "figures", _FIGURES), replies)
