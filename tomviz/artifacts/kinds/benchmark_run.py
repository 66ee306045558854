"""One method's answers to a benchmark of consistency."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.files import ESTIMATE, Columns
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.artifacts.model import ModelInfo

NO_MODEL = "No model"
_TABLES: dict[str, Columns] = {
    "responses": {"id": str, "answer": str, "reasoning": str, "nearer": bool},
    "figures": {"group": str, "metric": str, "versus": str, **ESTIMATE},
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


@KINDS.add
@dataclass(frozen=True, eq=False)
class BenchmarkRun(Artifact):
    """`responses` has a row for each question, and `figures` one for each score."""

    kind = "answers"
    tables = _TABLES

    manifest: BenchmarkRunManifest
    responses: pd.DataFrame
    figures: pd.DataFrame
