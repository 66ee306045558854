"""A finished perspective study, and its bundle on disk. docs/formats.md lists the columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy

from tomviz.data.stories import Condition
from tomviz.results import bundle
from tomviz.results.model import ModelInfo

KIND = "study"
_FORMAT = 1
_TABLES = ("stories", "fits", "edits")
_ACTIVATIONS = "activations.safetensors"


class Readout(StrEnum):
    LETTER = "letter"
    COMPLETION = "completion"


class ProjectionKind(StrEnum):
    ANCHORED = "anchored"
    RIDGE = "ridge"


class Version(StrEnum):
    """The four tellings of a story."""

    FALSE_BELIEF = "false_belief"
    TRUE_BELIEF = "true_belief"
    PPT_FALSE_BELIEF = "ppt_false_belief"
    PPT_TRUE_BELIEF = "ppt_true_belief"

    @property
    def is_noticed(self) -> bool:
        return self in (Version.TRUE_BELIEF, Version.PPT_TRUE_BELIEF)

    @property
    def is_rewritten(self) -> bool:
        return self in (Version.PPT_FALSE_BELIEF, Version.PPT_TRUE_BELIEF)

    def is_right(self, p_noticed: Any, p_missed: Any) -> Any:
        """Whether the likelier answer is this version's own, for numbers or columns of them."""
        return p_noticed > p_missed if self.is_noticed else p_missed > p_noticed


class Edit(StrEnum):
    """What is added to x: the paper's two edits, then the references."""

    TRUE_BELIEF = "true_belief"
    FALSE_BELIEF = "false_belief"
    RANDOM = "random"
    PROJECTION_FREE = "projection_free"
    SHUFFLED_TRUE_BELIEF = "shuffled_true_belief"
    SHUFFLED_FALSE_BELIEF = "shuffled_false_belief"


class Status(StrEnum):
    """Whether a story is in the study, and why not."""

    KEPT = "kept"
    WRONG = "wrong"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class DataInfo:
    source: str
    condition: Condition
    limit: int | None
    checksum: str


@dataclass(frozen=True)
class LetterBias:
    """Of `n` stories asked in both orders, how many got the same letter, and how many (b) twice."""

    n: int
    same_letter: int
    always_b: int


@dataclass(frozen=True)
class Manifest:
    model: ModelInfo
    data: DataInfo
    service_model: str | None
    rewrites_checksum: str
    readout: Readout
    letter_bias: LetterBias
    layers: tuple[int, ...]
    alphas: dict[ProjectionKind, tuple[float, ...]]
    seed: int
    command: str


@dataclass(frozen=True)
class Pairs:
    """One layer's x and y, each [kept stories, width], in the order of the stories table."""

    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True, eq=False)
class Study:
    """`stories` has a row for each story, `fits` for each kept story and layer, and `edits` for
    each kept story and edit. Every row of the last two is held out."""

    folder: Path
    manifest: Manifest
    stories: pd.DataFrame
    fits: pd.DataFrame
    edits: pd.DataFrame

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def kept(self) -> pd.DataFrame:
        return self.stories[self.stories["status"] == Status.KEPT]

    def pairs(self, layer: int) -> Pairs | None:
        """The activations that the projections were fitted on, if the bundle has this layer's."""
        with (
            bundle.reading(self.folder),
            safetensors.safe_open(self.folder / _ACTIVATIONS, "numpy") as file,
        ):
            if str(layer) not in list(file.keys()):
                return None
            return Pairs(*file.get_tensor(str(layer)).astype(np.float32))


def save_study(study: Study, pairs: Mapping[int, Pairs]) -> None:
    files = {f"{name}.parquet": bundle.table_bytes(getattr(study, name)) for name in _TABLES}
    arrays = {str(layer): np.stack([pair.x, pair.y]) for layer, pair in pairs.items()}
    files[_ACTIVATIONS] = safetensors.numpy.save(arrays)
    bundle.write_bundle(study.folder, _FORMAT, study.manifest, files)


def load_study(folder: Path) -> Study:
    manifest = bundle.read_manifest(folder, _FORMAT, Manifest)
    return Study(folder, manifest, *(bundle.read_table(folder, name) for name in _TABLES))
