"""One method's answers to a benchmark of consistency, and their bundle on disk."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

import pandas as pd

from tomviz.artifacts import files as bundle
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.artifacts.model import ModelInfo

NO_MODEL = "No model"
_FORMAT = 1
_TABLES: dict[str, bundle.Columns] = {
    "responses": {"id": str, "answer": str, "reasoning": str, "nearer": bool},
    "figures": {"group": str, "metric": str, "versus": str, **bundle.ESTIMATE},
}


class Method(StrEnum):
    PROBE = "probe"
    LATENTQA = "latentqa"
    FINETUNE = "finetune"
    DIRECT = "direct"
    COT = "cot"
    WORDS = "words"
    MAJORITY = "majority"
    DIALS = "dials"

    @property
    def is_trained(self) -> bool:
        return self in (Method.PROBE, Method.LATENTQA, Method.FINETUNE)

    @property
    def is_prompted(self) -> bool:
        return self in (Method.DIRECT, Method.COT)

    @property
    def is_baseline(self) -> bool:
        return self in (Method.WORDS, Method.MAJORITY)


@dataclass(frozen=True)
class BenchmarkRunManifest:
    """A baseline has neither a `model` nor a `service_model`. `part` is a trained part's id.

    It answered `conversations` of the `out_of` in the test split. `unparsed` counts, by field, what
    couldn't be read, and `notes` say what sets it apart from the published figures.
    """

    task: Task
    method: Method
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
        return self.task is Task.FANTOM and self.method.is_trained


@dataclass(frozen=True, eq=False)
class BenchmarkRun:
    """`responses` has a row for each question, and `figures` one for each score."""

    kind: ClassVar[str] = "answers"

    folder: Path
    manifest: BenchmarkRunManifest
    responses: pd.DataFrame
    figures: pd.DataFrame


def save_attempt(attempt: BenchmarkRun) -> None:
    tables = {"responses": attempt.responses, "figures": attempt.figures}
    files = {f"{name}.parquet": bundle.table_bytes(table) for name, table in tables.items()}
    bundle.write_bundle(attempt.folder, _FORMAT, attempt.manifest, files)


def load_attempt(folder: Path) -> BenchmarkRun:
    manifest = bundle.read_manifest(folder, _FORMAT, BenchmarkRunManifest)
    return BenchmarkRun(folder, manifest, *bundle.read_tables(folder, _TABLES))
