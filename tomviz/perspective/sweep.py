"""Editing every kept story at every layer and α, one saved piece at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from tomviz.artifacts.kinds.study import Pairs, ProjectionKind, Version
from tomviz.artifacts.progress import Meter
from tomviz.perspective import intervention
from tomviz.perspective.effects import choose_settings, with_outcomes
from tomviz.perspective.folds import HeldOut
from tomviz.perspective.intervention import Subject, Variant
from tomviz.perspective.projection import ALPHAS
from tomviz.runtime.client import Client

_GRID_EDITS = 2 * sum(map(len, ALPHAS.values()))
_REFERENCE_EDITS = 4 * len(ProjectionKind)
EDITS_A_LAYER = _GRID_EDITS + _REFERENCE_EDITS
_HEAD_COST = 0.15

T = TypeVar("T")
_Turn = tuple[Subject, int, HeldOut]
"""A story, its fold, and the projections that were fitted without that fold."""


def cost_per_story(
    layers: Sequence[int], n_layers: int, edits_per_layer: int = EDITS_A_LAYER
) -> float:
    """Roughly how many prompt tokens would take as long as sweeping one story."""
    blocks = sum((n_layers - 1 - layer) / n_layers + _HEAD_COST for layer in layers)
    return edits_per_layer * blocks


def grid(subject: Subject, held_out: HeldOut, layers: Sequence[int]) -> list[Variant]:
    """Both of the paper's edits at every projection, layer and α."""
    return [
        variant
        for kind, alphas in ALPHAS.items()
        for layer in layers
        for variant in intervention.paper_edits(subject, held_out, kind, layer, alphas)
    ]


@dataclass(frozen=True)
class Sweep:
    """`piece(key, compute)` returns a saved table, or computes and saves it."""

    client: Client
    subjects: Sequence[Subject]
    folds: np.ndarray
    pairs: Mapping[int, Pairs]
    seed: int
    meter: Meter
    piece: Callable[[object, Callable[[], pd.DataFrame]], pd.DataFrame]

    def run(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The study's `fits` and `edits` tables."""
        self.meter.expect(len(self.subjects) * self._cost(EDITS_A_LAYER))
        fits, edits = zip(*self._each("Editing", _GRID_EDITS, self._grid), strict=True)

        # References run at the α that the other folds favour, so they match the held-out edit.
        folds = pd.Series(self.folds, index=[subject.id for subject in self.subjects])
        best = choose_settings(with_outcomes(pd.concat(edits)), folds, ["projection", "layer"])
        # Backwards, to start with the stories that a full cache is sure to have kept.
        references = partial(self._references, best)
        edits += tuple(self._each("References for", _REFERENCE_EDITS, references, step=-1))
        order = ["story", "projection", "layer", "edit", "alpha"]
        return (
            pd.concat(fits).sort_values(["story", "layer"], ignore_index=True),
            pd.concat(edits).sort_values(order, ignore_index=True),
        )

    def _each(
        self, doing: str, edits_per_layer: int, work: Callable[[_Turn], T], step: int = 1
    ) -> Iterator[T]:
        cost, total = self._cost(edits_per_layer), len(self.subjects)
        for count, outcome in enumerate(self.client.map(work, self._by_fold(step)), start=1):
            self.meter.advance(f"{doing} story {count} of {total}", cost)
            yield outcome

    def _by_fold(self, step: int) -> Iterator[_Turn]:
        """Stories in fold order, so that only one fold's projections are in memory."""
        for fold in np.unique(self.folds).tolist()[::step]:
            held_out = HeldOut(self.pairs, self.folds, fold, self.seed)
            for index in np.flatnonzero(self.folds == fold)[::step]:
                yield self.subjects[index], fold, held_out

    def _grid(self, turn: _Turn) -> tuple[pd.DataFrame, pd.DataFrame]:
        (subject, _, held_out), layers = turn, list(self.pairs)
        assess = partial(intervention.assess_fits, self.client, subject, held_out, layers)
        fits = self.piece(("fits", subject.id), assess)
        return fits, self._edit("grid", subject, partial(grid, subject, held_out, layers))

    def _references(self, best: pd.DataFrame, turn: _Turn) -> pd.DataFrame:
        subject, fold, held_out = turn
        settings = best.loc[best["fold"] == fold, ["projection", "layer", "alpha"]]

        def variants() -> list[Variant]:
            return [
                variant
                for kind, layer, alpha in settings.itertuples(index=False)
                for variant in intervention.reference_edits(
                    subject, held_out, ProjectionKind(kind), layer, alpha, self.seed
                )
            ]

        return self._edit("references", subject, variants)

    def _edit(
        self, phase: str, subject: Subject, make_variants: Callable[[], list[Variant]]
    ) -> pd.DataFrame:
        def compute() -> pd.DataFrame:
            variants = make_variants()
            scores = intervention.score(self.client, subject, variants)
            return intervention.tabulate(subject, variants, scores)

        return self.piece((phase, subject.id), compute)

    def _cost(self, edits_per_layer: int) -> float:
        n_layers = len(self.subjects[0].views[Version.FALSE_BELIEF].residuals)
        return cost_per_story(list(self.pairs), n_layers, edits_per_layer)
