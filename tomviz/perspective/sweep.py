"""Editing every kept story at every layer and α, one saved piece at a time."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tomviz.perspective import intervention
from tomviz.perspective.effects import choose_settings, with_outcomes
from tomviz.perspective.folds import HeldOut
from tomviz.perspective.intervention import Subject, Variant
from tomviz.perspective.projection import ALPHAS
from tomviz.results.progress import Meter
from tomviz.results.study import Pairs, ProjectionKind, Version
from tomviz.serving.client import Client

_GRID_EDITS = 2 * sum(map(len, ALPHAS.values()))
_REFERENCE_EDITS = 4 * len(ProjectionKind)
_HEAD_COST = 0.15
_DOING = {"grid": "Editing", "references": "References for"}


def cost_per_story(
    layers: Sequence[int], n_layers: int, edits_per_layer: int = _GRID_EDITS + _REFERENCE_EDITS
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
        layers = list(self.pairs)
        self.meter.expect(len(self.subjects) * self._cost(_GRID_EDITS + _REFERENCE_EDITS))
        fits, edits = [], []
        for count, subject, _, held_out in self._by_fold():
            assess = partial(intervention.assess_fits, self.client, subject, held_out, layers)
            fits.append(self.piece(("fits", subject.id), assess))
            variants = partial(grid, subject, held_out, layers)
            edits.append(self._edit("grid", count, subject, variants, self._cost(_GRID_EDITS)))

        # References run at the α that the other folds favour, so they match the held-out edit.
        folds = pd.Series(self.folds, index=[subject.id for subject in self.subjects])
        best = choose_settings(with_outcomes(pd.concat(edits)), folds, ["projection", "layer"])
        # Backwards, to start with the stories that a full cache is sure to have kept.
        for count, subject, fold, held_out in self._by_fold(step=-1):
            variants = partial(self._references, subject, held_out, best[best["fold"] == fold])
            cost = self._cost(_REFERENCE_EDITS)
            edits.append(self._edit("references", count, subject, variants, cost))
        order = ["story", "projection", "layer", "edit", "alpha"]
        return (
            pd.concat(fits).sort_values(["story", "layer"], ignore_index=True),
            pd.concat(edits).sort_values(order, ignore_index=True),
        )

    def _by_fold(self, step: int = 1) -> Iterator[tuple[int, Subject, int, HeldOut]]:
        """Stories in fold order, so that only one fold's projections are in memory."""
        counts = itertools.count(1)
        for fold in np.unique(self.folds).tolist()[::step]:
            held_out = HeldOut(self.pairs, self.folds, fold, self.seed)
            for index in np.flatnonzero(self.folds == fold)[::step]:
                yield next(counts), self.subjects[index], fold, held_out

    def _references(self, subject: Subject, held_out: HeldOut, best: pd.DataFrame) -> list[Variant]:
        return [
            variant
            for kind, layer, alpha in best[["projection", "layer", "alpha"]].itertuples(index=False)
            for variant in intervention.reference_edits(
                subject, held_out, ProjectionKind(kind), layer, alpha, self.seed
            )
        ]

    def _edit(
        self,
        phase: str,
        count: int,
        subject: Subject,
        make_variants: Callable[[], list[Variant]],
        cost: float,
    ) -> pd.DataFrame:
        def compute() -> pd.DataFrame:
            variants = make_variants()
            # Reporting is what lets a cancel through, and a plain-path story takes minutes.
            scores = intervention.score(
                self.client, subject, variants, between_batches=self.meter.repeat
            )
            return intervention.tabulate(subject, variants, scores)

        table = self.piece((phase, subject.id), compute)
        self.meter.advance(f"{_DOING[phase]} story {count} of {len(self.subjects)}", cost)
        return table

    def _cost(self, edits_per_layer: int) -> float:
        n_layers = len(self.subjects[0].views[Version.FALSE_BELIEF].residuals)
        return cost_per_story(list(self.pairs), n_layers, edits_per_layer)
