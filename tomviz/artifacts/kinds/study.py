"""A finished perspective study. docs/formats.md lists the columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.files import Columns, reading
from tomviz.artifacts.model import ModelInfo
from tomviz.data.stories import Condition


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


def answer_columns(*versions: Version) -> Columns:
    chances = (f"{version}_p_{answer}" for version in versions for answer in ("noticed", "missed"))
    return {"story": str, "status": str, **dict.fromkeys(chances, float)}


_TABLES: dict[str, Columns] = {
    "stories": {**answer_columns(*Version), "fold": int},
    "fits": {"story": str, "layer": int, "spells_answer": bool}
    | dict.fromkeys(("no_change", "mean_shift", *ProjectionKind), float),
    "edits": {"story": str, "projection": str, "layer": int, "edit": str, "off_choice": bool}
    | dict.fromkeys(("alpha", "margin_before", "logp_noticed", "logp_missed"), float),
}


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

    @property
    def stacked(self) -> np.ndarray:
        return np.stack([self.x, self.y])


@KINDS.add
@dataclass(frozen=True, eq=False)
class Study(Artifact):
    """`stories` has a row for each story, `fits` for each kept story and layer, and `edits` for
    each kept story and edit. Every row of the last two is held out."""

    kind = "study"
    tables = _TABLES
    arrays = ("activations",)

    manifest: Manifest
    stories: pd.DataFrame
    fits: pd.DataFrame
    edits: pd.DataFrame

    @property
    def kept(self) -> pd.DataFrame:
        return self.stories[self.stories["status"] == Status.KEPT]

    @cached_property
    def stored_layers(self) -> tuple[int, ...]:
        """Those whose activations the bundle has."""
        with self._activations() as file:
            return tuple(layer for layer in self.manifest.layers if str(layer) in list(file.keys()))

    def pairs(self, layer: int) -> Pairs | None:
        """The activations that the projections were fitted on, if the bundle has this layer's."""
        if layer not in self.stored_layers:
            return None
        with self._activations() as file:
            shape = (2, len(self.kept), self.manifest.model.width)
            return Pairs(
                *np.asarray_chkfinite(file.get_tensor(str(layer)), np.float32).reshape(shape)
            )

    def check(self) -> None:
        _check_whole(self)

    @contextmanager
    def _activations(self) -> Iterator[Any]:
        with (
            reading(self.folder),
            safetensors.safe_open(self.array_file("activations"), "numpy") as file,
        ):
            yield file


def _check_whole(study: Study) -> None:
    """Every kept story has every layer and α of the manifest, and the references."""
    manifest, edits, kept = study.manifest, study.edits, study.kept["story"]
    alphas = [alpha for kind in ProjectionKind for alpha in manifest.alphas[kind]]
    per_layer = 2 * len(alphas) + (len(Edit) - 2) * len(ProjectionKind)
    expected = {"story": kept, "layer": manifest.layers, "alpha": alphas, "edit": Edit}
    if not (
        len(edits) == per_layer * len(study.fits) == per_layer * len(kept) * len(manifest.layers)
        and all(set(edits[name].unique()) == set(values) for name, values in expected.items())
        and max(manifest.layers) < manifest.model.n_layers
    ):
        raise ValueError("the tables and the manifest disagree")
