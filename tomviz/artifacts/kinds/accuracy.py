"""A model's unedited answers in every condition of a story set."""

from dataclasses import dataclass

import pandas as pd

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.kinds.study import LetterBias, Version, answer_columns
from tomviz.artifacts.model import ModelInfo

_TABLES = {
    "stories": {**answer_columns(Version.FALSE_BELIEF, Version.TRUE_BELIEF), "condition": str}
}


@dataclass(frozen=True)
class AccuracyManifest:
    model: ModelInfo
    source: str
    limit: int | None
    checksum: str
    readout: str
    letter_bias: LetterBias
    command: str


@KINDS.add
@dataclass(frozen=True, eq=False)
class Accuracy(Artifact):
    """`stories` has a row for each condition and story."""

    kind = "accuracy"
    tables = _TABLES

    manifest: AccuracyManifest
    stories: pd.DataFrame
