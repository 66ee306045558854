"""A model's unedited answers in every condition of a story set, and their bundle on disk."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tomviz.artifacts import files as bundle
from tomviz.artifacts.kinds.study import LetterBias, Readout, Version, answer_columns
from tomviz.artifacts.model import ModelInfo

KIND = "accuracy"
_FORMAT = 1
_COLUMNS = {**answer_columns(Version.FALSE_BELIEF, Version.TRUE_BELIEF), "condition": str}


@dataclass(frozen=True)
class AccuracyManifest:
    model: ModelInfo
    source: str
    limit: int | None
    checksum: str
    readout: Readout
    letter_bias: LetterBias
    command: str


@dataclass(frozen=True, eq=False)
class Accuracy:
    """`stories` has a row for each condition and story."""

    folder: Path
    manifest: AccuracyManifest
    stories: pd.DataFrame


def save_accuracy(accuracy: Accuracy) -> None:
    files = {"stories.parquet": bundle.table_bytes(accuracy.stories)}
    bundle.write_bundle(accuracy.folder, _FORMAT, accuracy.manifest, files)


def load_accuracy(folder: Path) -> Accuracy:
    manifest = bundle.read_manifest(folder, _FORMAT, AccuracyManifest)
    return Accuracy(folder, manifest, bundle.read_table(folder, "stories", _COLUMNS))
