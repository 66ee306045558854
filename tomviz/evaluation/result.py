"""One method's answers to a benchmark, and a trained part's scorecard on a task."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tomviz.core.model import ModelInfo
from tomviz.store.files import ESTIMATE, Columns, read_table
from tomviz.store.result import KINDS, Result

NO_MODEL = "No model"
METHOD_TITLES = {
    "reader": "Our probes",
    "reader-shuffled": "Our probes, shuffled labels",
    "paper": "Paper's probe",
    "paper-shuffled": "Paper's probe, shuffled labels",
    "latentqa": "LatentQA",
    "latentqa-other": "LatentQA, another dialogue's activations",
    "latentqa-none": "LatentQA, no activations",
    "majority": "Commonest label",
    "mentions": "Counting mentions",
    "words": "TF-IDF",
    "category": "Category's mean",
    "median": "Median price said",
    "plain": "Plain",
    "steered": "Dials",
    "random": "Random direction",
    "prompted": "Prompting",
}
"""For the `method` column of a scorecard."""

_RUN_TABLES: dict[str, Columns] = {
    "responses": {"id": str, "answer": str, "reasoning": str, "nearer": bool},
    "figures": {"group": str, "metric": str, "versus": str, **ESTIMATE},
}
_CARD_TABLES: dict[str, Columns] = {
    "figures": {"metric": str, "method": str, "layer": int, "versus": str, **ESTIMATE},
    "replies": {},
}
_SPOKEN = {"dialogue": str, "dial": str, "voice": str, "text": str, "hit": bool}
_READ = {"id": str, "method": str, "layer": int, "response": str}


@dataclass(frozen=True)
class BenchmarkRunManifest:
    """A baseline has neither a `model` nor a `service_model`. `part` is a trained part's id.

    It answered `conversations` of the `out_of` in the test split. `unparsed` counts, by field, what
    couldn't be read, and `notes` say what sets it apart from the published figures.
    """

    task: str
    method: str
    model: ModelInfo | None
    service_model: str | None
    part: str | None
    limit: int | None
    conversations: int
    out_of: int
    checksum: str
    command: str
    unparsed: Mapping[str, int]
    notes: tuple[str, ...]

    @property
    def system(self) -> str:
        return self.service_model or (self.model.short_name if self.model else NO_MODEL)

    @property
    def learned_from_fantom(self) -> bool:
        return self.command.endswith("--train-on-fantom")


@KINDS.add
@dataclass(frozen=True, eq=False)
class BenchmarkRun(Result):
    """`responses` has a row for each question, and `figures` one for each score."""

    kind = "answers"
    reporter = "tomviz.evaluation.report:BenchmarkReport"
    tables = _RUN_TABLES

    manifest: BenchmarkRunManifest
    responses: pd.DataFrame
    figures: pd.DataFrame

    @property
    def extent(self) -> tuple[float, ...]:
        """One with no request may have a service's failures as wrong answers, so a rerun wins."""
        return self.manifest.conversations, self.request is not None

    @property
    def peft_weights(self) -> Path | None:
        path = self.array_file("lora")
        return path if self.manifest.method == "finetune" and path.exists() else None


@dataclass(frozen=True)
class ScorecardManifest:
    """`part` is the id of the trained part that was scored, on `n` dialogues of `split`."""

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
class Scorecard(Result):
    """`figures` has a row for each metric and method, and for each paired difference.

    It holds only totals, from which no dataset's labels can be worked out. Steering also has the
    agent's `replies`, and the tasks of the paper's Table 1 may have each method's.
    """

    kind = "scores"
    reporter = "tomviz.evaluation.report:ScorecardReport"
    tables = _CARD_TABLES

    manifest: ScorecardManifest
    figures: pd.DataFrame
    replies: pd.DataFrame | None = None

    @property
    def extent(self) -> tuple[float, ...]:
        return self.manifest.n, self.replies is not None

    def check(self) -> None:
        if self.manifest.task == "steering":
            read_table(self.folder / "replies.parquet", _SPOKEN)
        elif self.replies is not None:
            read_table(self.folder / "replies.parquet", _READ)
