"""Editing every kept story at every layer and α, one saved piece at a time."""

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
from tomviz.results.jobs import Meter
from tomviz.results.study import Pairs, ProjectionKind
from tomviz.serving.client import Client

_GRID_EDITS = 2 * sum(map(len, ALPHAS.values()))
_REFERENCE_EDITS = 4 * len(ProjectionKind)
_HEAD_COST = 0.15


def cost_per_story(layers: Sequence[int], n_layers: int) -> float:
    """Roughly how many prompt tokens would take as long as sweeping one story."""
    blocks = sum((n_layers - 1 - layer) / n_layers + _HEAD_COST for layer in layers)
    return (_GRID_EDITS + _REFERENCE_EDITS) * blocks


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
    piece: Callable[[object, Callable[[], pd.DataFrame]], pd.DataFrame]

    def run(self, meter: Meter, story_cost: float) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The study's `fits` and `edits` tables."""
        layers = list(self.pairs)
        edit_cost = story_cost / (_GRID_EDITS + _REFERENCE_EDITS)
        fits, edits = [], []
        for count, subject, _, held_out in self._by_fold():
            assess = partial(intervention.assess_fits, self.client, subject, held_out, layers)
            fits.append(self.piece(("fits", subject.id), assess))
            edit = partial(self._edit, subject, partial(grid, subject, held_out, layers))
            edits.append(self.piece(("grid", subject.id), edit))
            meter.advance(f"Editing story {count}", edit_cost * _GRID_EDITS)

        # References run at the α that the other folds favour, so they match the held-out edit.
        folds = pd.Series(self.folds, index=[subject.id for subject in self.subjects])
        best = choose_settings(with_outcomes(pd.concat(edits)), folds, ["projection", "layer"])
        for count, subject, fold, held_out in self._by_fold():
            variants = partial(self._references, subject, held_out, best[best["fold"] == fold])
            edits.append(
                self.piece(("references", subject.id), partial(self._edit, subject, variants))
            )
            meter.advance(f"References for story {count}", edit_cost * _REFERENCE_EDITS)
        order = ["story", "projection", "layer", "edit", "alpha"]
        return (
            pd.concat(fits).sort_values(["story", "layer"], ignore_index=True),
            pd.concat(edits).sort_values(order, ignore_index=True),
        )

    def _by_fold(self) -> Iterator[tuple[str, Subject, int, HeldOut]]:
        """Stories in fold order, so that only one fold's projections are in memory."""
        seen = 0
        for fold in np.unique(self.folds).tolist():
            held_out = HeldOut(self.pairs, self.folds, fold, self.seed)
            for index in np.flatnonzero(self.folds == fold):
                seen += 1
                yield f"{seen} of {len(self.subjects)}", self.subjects[index], fold, held_out

    def _references(self, subject: Subject, held_out: HeldOut, best: pd.DataFrame) -> list[Variant]:
        return [
            variant
            for kind, layer, alpha in best[["projection", "layer", "alpha"]].itertuples(index=False)
            for variant in intervention.reference_edits(
                subject, held_out, ProjectionKind(kind), layer, alpha, self.seed
            )
        ]

    def _edit(self, subject: Subject, make_variants: Callable[[], list[Variant]]) -> pd.DataFrame:
        variants = make_variants()
        scores = intervention.score(self.client, subject, variants)
        return intervention.tabulate(subject, variants, scores)
