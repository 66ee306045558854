"""A trained artifact's scores on one task, beside its controls and the baselines."""

from dataclasses import dataclass

import pandas as pd

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.files import ESTIMATE, Columns, read_table
from tomviz.artifacts.model import ModelInfo

_FIGURES = {"metric": str, "method": str, "layer": int, "versus": str, **ESTIMATE}
_TABLES: dict[str, Columns] = {"figures": _FIGURES, "replies": {}}
_SPOKEN = {"dialogue": str, "dial": str, "voice": str, "text": str, "hit": bool}
_READ = {"id": str, "method": str, "layer": int, "response": str}


@dataclass(frozen=True)
class ScorecardManifest:
    """`part` is the id of the trained artifact that was scored, on `n` dialogues of `split`."""

    model: ModelInfo
    task: str
    part: str
    split: str
    n: int
    checksum: str
    command: str
    strength: float | None = None


@KINDS.add
@dataclass(frozen=True, eq=False)
class Scorecard(Artifact):
    """`figures` has a row for each metric and method, and for each paired difference.

    It holds only totals, from which no dataset's labels can be worked out. Steering also has the
    agent's `replies`, and the tasks of the paper's Table 1 may have each method's.
    """

    kind = "scores"
    tables = _TABLES

    manifest: ScorecardManifest
    figures: pd.DataFrame
    replies: pd.DataFrame | None = None

    def check(self) -> None:
        if self.manifest.task == "steering":
            read_table(self.folder / "replies.parquet", _SPOKEN)
        elif self.replies is not None:
            read_table(self.folder / "replies.parquet", _READ)
