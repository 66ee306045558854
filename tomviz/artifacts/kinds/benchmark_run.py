"""One method's answers to a benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.files import ESTIMATE, Columns
from tomviz.artifacts.model import ModelInfo

NO_MODEL = "No model"
_TABLES: dict[str, Columns] = {
    "responses": {"id": str, "answer": str, "reasoning": str, "nearer": bool},
    "figures": {"group": str, "metric": str, "versus": str, **ESTIMATE},
}


@dataclass(frozen=True)
class BenchmarkRunManifest:
    """A baseline has neither a `model` nor a `service_model`. `part` is an artifact's id.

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
class BenchmarkRun(Artifact):
    """`responses` has a row for each question, and `figures` one for each score."""

    kind = "answers"
    tables = _TABLES

    manifest: BenchmarkRunManifest
    responses: pd.DataFrame
    figures: pd.DataFrame
