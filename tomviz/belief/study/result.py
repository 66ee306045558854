"""A finished perspective study. docs/formats.md lists the columns."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from pandas.api.types import is_float_dtype

from tomviz.belief.result import LetterBias, StoryResult, Version
from tomviz.belief.stories.story import Condition
from tomviz.core.model import ModelInfo
from tomviz.errors import TomvizError
from tomviz.store.catalogue import ranked
from tomviz.store.files import Columns, reading
from tomviz.store.result import KINDS


@dataclass(frozen=True)
class Effect:
    """What a study reports of an intervention: what `edit` does, less what any `control` does.

    The two name rows of the `edits` table. A `swept` intervention runs at every α, and any other
    only at the α that the paper's edit is held out at.
    """

    name: str
    label: str = field(compare=False)
    edit: str
    control: str | None = None
    swept: bool = False

    @property
    def edits(self) -> tuple[str, ...]:
        return (self.edit, self.control) if self.control else (self.edit,)


NET = Effect("net", "Net effect", "true_belief", "false_belief", swept=True)
TRUE_BELIEF = Effect("true_belief", "True-belief edit", "true_belief", swept=True)
FALSE_BELIEF = Effect("false_belief", "False-belief control", "false_belief", swept=True)
RANDOM = Effect("random", "Random edit", "random")
PROJECTION_FREE = Effect("projection_free", "Projection-free edit", "projection_free")
SHUFFLED = Effect(
    "shuffled", "Shuffled-pair projection", "shuffled_true_belief", "shuffled_false_belief"
)
OTHER_STORY = Effect(
    "other_story", "Edit toward another story's view", "other_true_belief", "other_false_belief"
)


class Status(StrEnum):
    """Whether a story is in the study, and why not."""

    KEPT = "kept"
    WRONG = "wrong"
    UNREADABLE = "unreadable"
    UNCONFIRMED = "unconfirmed"
    ONE_ENDING = "one-ending"


ANSWERED = (Status.KEPT, Status.WRONG)
"""The statuses of a story that was put to the model."""


BASELINES = ("no_change", "mean_shift")  # the predictors of y that a projection should beat
_CHANCES = [f"{version}_p_{answer}" for version in Version for answer in ("noticed", "missed")]
_LEAST_KEPT = 2  # in a subset, since a mean of fewer has no interval
_TABLES: dict[str, Columns] = {
    "stories": {"story": str, "status": str, **dict.fromkeys(_CHANCES, float), "fold": int},
    "fits": {"story": str, "layer": int, "spells_answer": bool} | dict.fromkeys(BASELINES, float),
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
class Manifest:
    model: ModelInfo
    data: DataInfo
    service_model: str | None
    rewrites_checksum: str
    readout: str
    letter_bias: LetterBias
    layers: tuple[int, ...]
    alphas: dict[str, tuple[float, ...]]
    seed: int
    command: str
    interventions: tuple[Effect, ...]


@dataclass(frozen=True)
class Pairs:
    """One layer's x, y and any ỹ, each [kept stories, width], in the stories table's order."""

    x: np.ndarray
    y: np.ndarray
    y_true: np.ndarray | None = None

    @property
    def stacked(self) -> np.ndarray:
        return np.stack([own for own in vars(self).values() if own is not None])


@KINDS.add
@dataclass(frozen=True, eq=False)
class Study(StoryResult):
    """`stories` has a row for each story, `fits` for each kept story and layer, and `edits` for
    each kept story and edit. Every row of the last two is held out."""

    kind, format = "study", 2
    tables = _TABLES
    arrays = ("activations",)
    reporter = "tomviz.belief.study.report:StudyReport"

    manifest: Manifest
    stories: pd.DataFrame
    fits: pd.DataFrame
    edits: pd.DataFrame

    @property
    def source(self) -> str:
        return self.manifest.data.source

    @property
    def subject(self) -> tuple[str, str, Condition]:
        return self.manifest.model.name, self.source, self.manifest.data.condition

    @property
    def extent(self) -> tuple[float, ...]:
        return (len(self.stories) * len(self.manifest.layers),)

    @property
    def kept(self) -> pd.DataFrame:
        return self.stories[self.stories["status"] == Status.KEPT]

    @property
    def projections(self) -> list[str]:
        """The kinds that it used. The first is the one to show unless another is asked for."""
        return list(self.manifest.alphas)

    @property
    def effects(self) -> dict[str, Effect]:
        """By name: the paper's, its edit and its control alone, and then the references."""
        paper, *references = self.manifest.interventions
        return {effect.name: effect for effect in (paper, TRUE_BELIEF, FALSE_BELIEF, *references)}

    @property
    def has_donors(self) -> bool:
        """Whether it edits toward other stories' views, for which it keeps every ỹ."""
        return OTHER_STORY in self.manifest.interventions

    @property
    def own_columns(self) -> list[str]:
        """The names of those that the user's file of stories had."""
        known = {*_TABLES["stories"], *(f"{version}_p_other" for version in Version)}
        return [name for name in self.stories if name not in known]

    @cached_property
    def stored_layers(self) -> tuple[int, ...]:
        """Those whose activations the result has."""
        with self._activations() as file:
            return tuple(layer for layer in self.manifest.layers if str(layer) in list(file.keys()))

    def pairs(self, layer: int) -> Pairs | None:
        """The activations that the projections were fitted on, if the result has this layer's."""
        if layer not in self.stored_layers:
            return None
        with self._activations() as file:
            shape = (3 if self.has_donors else 2, len(self.kept), self.manifest.model.width)
            return Pairs(
                *np.asarray_chkfinite(file.get_tensor(str(layer)), np.float32).reshape(shape)
            )

    def check(self) -> None:
        """Every kept story has every layer, projection, α and edit that the manifest declares."""
        manifest, edits, kept = self.manifest, self.edits, self.kept["story"]
        counts = {
            (kind, edit): len(self.fits) * (len(alphas) if effect.swept else 1)
            for kind, alphas in manifest.alphas.items()
            for effect in manifest.interventions
            for edit in effect.edits
        }
        values = {
            "story": kept,
            "layer": manifest.layers,
            "alpha": chain(*manifest.alphas.values()),
        }
        if not (
            manifest.interventions[0] == NET
            and len(self.fits) == len(kept) * len(manifest.layers)
            and all(is_float_dtype(self.fits[kind]) for kind in self.projections)
            and edits.value_counts(["projection", "edit"]).to_dict() == counts
            and all(set(edits[name].unique()) == set(own) for name, own in values.items())
            and max(manifest.layers) < manifest.model.n_layers
        ):
            raise ValueError("the tables and the manifest disagree")

    @contextmanager
    def _activations(self) -> Iterator[Any]:
        with (
            reading(self.folder),
            safetensors.safe_open(self.array_file("activations"), "numpy") as file,
        ):
            yield file


@dataclass(frozen=True, eq=False)
class Subset(Study):
    """A study narrowed to some of its stories, for figures.

    Each story keeps the layer and α that the `whole` study gave it. Choosing them again would land
    on settings at which the references were never run.
    """

    whole: Study


def among(study: Study, stories: Collection[str]) -> Subset:
    tables = {name: own[own["story"].isin(stories)] for name, own in study.frames.items()}
    subset = Subset(study.folder, study.manifest, **tables, whole=whole_of(study))
    if (kept := len(subset.kept)) < _LEAST_KEPT:
        raise TomvizError(
            f"Too few of those stories are kept in {study.id}: it has {kept}, and a figure needs "
            f"{_LEAST_KEPT}."
        )
    return subset


def whole_of(study: Study) -> Study:
    return study.whole if isinstance(study, Subset) else study


def studies_of(
    results: Iterable[object],
    model: str,
    source: str = "builtin",
    condition: Condition = Condition.FORWARD_BELIEF,
) -> list[Study]:
    """The best first."""
    return ranked(Study, among=results, where=lambda one: one.subject == (model, source, condition))
