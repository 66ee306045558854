"""Editing every kept story at every layer and α, one saved piece at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from tomviz.belief.study import edits
from tomviz.belief.study.edits import Subject, Variant
from tomviz.belief.study.folds import HeldOut
from tomviz.belief.study.interventions import installed_effects
from tomviz.belief.study.outcomes import choose_settings, with_outcomes
from tomviz.belief.study.projection import ALPHAS
from tomviz.belief.study.result import Effect, Pairs
from tomviz.engine.run import Run

_HEAD_COST = 0.15

T = TypeVar("T")
_Case = tuple[Subject, int, HeldOut]
"""A story, its fold, and the projections that were fitted without that fold."""


@dataclass(frozen=True)
class Design:
    """Each projection's values of α, and the interventions to run."""

    alphas: Mapping[str, Sequence[float]] = field(default_factory=lambda: ALPHAS)
    effects: Sequence[Effect] = field(default_factory=installed_effects)

    def only(self, swept: bool) -> "Design":
        return Design(self.alphas, [effect for effect in self.effects if effect.swept == swept])

    @property
    def edits_per_layer(self) -> int:
        """Of one story."""
        return sum(
            len(effect.edits) * (len(alphas) if effect.swept else 1)
            for effect in self.effects
            for alphas in self.alphas.values()
        )

    def grid(self, subject: Subject, held_out: HeldOut, layers: Sequence[int]) -> list[Variant]:
        """The swept interventions at every projection, layer and α."""
        effects = self.only(swept=True).effects
        return [
            variant
            for kind, alphas in self.alphas.items()
            for layer in layers
            for variant in edits.variants_of(subject, held_out, effects, kind, layer, alphas)
        ]


def cost_per_edit(layers: Sequence[int], n_layers: int) -> float:
    """Roughly how many prompt tokens would take as long as one edit at each of the layers."""
    return sum((n_layers - 1 - layer) / n_layers + _HEAD_COST for layer in layers)


@dataclass(frozen=True)
class Sweep:
    """Each story's tables are pieces of `run`, so that a resumed job has them."""

    run: Run
    subjects: Sequence[Subject]
    folds: np.ndarray
    pairs: Mapping[int, Pairs]
    seed: int
    design: Design

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The study's `fits` and `edits`."""
        self.run.meter.expect(len(self.subjects) * self._cost(self.design))
        fits, rows = zip(*self._each("Editing", self._grid, swept=True), strict=True)

        # References run at the α that the other folds favour, so they match the held-out edit.
        folds = pd.Series(self.folds, index=[subject.id for subject in self.subjects])
        best = choose_settings(with_outcomes(pd.concat(rows)), folds, ["projection", "layer"])
        rows += tuple(self._each("References for", partial(self._references, best), swept=False))
        order = ["story", "projection", "layer", "edit", "alpha"]
        return (
            pd.concat(fits).sort_values(["story", "layer"], ignore_index=True),
            pd.concat(rows).sort_values(order, ignore_index=True),
        )

    def _each(self, doing: str, work: Callable[[_Case], T], swept: bool) -> Iterator[T]:
        # The second pass goes backwards, from the stories that a full cache is sure to have kept.
        cases, cost = self._by_fold(1 if swept else -1), self._cost(self.design.only(swept))
        for count, outcome in enumerate(self.run.client.map(work, cases), start=1):
            self.run.meter.advance(f"{doing} story {count} of {len(self.subjects)}", cost)
            yield outcome

    def _by_fold(self, step: int) -> Iterator[_Case]:
        """Stories in fold order, so that only one fold's projections are in memory."""
        for fold in np.unique(self.folds).tolist()[::step]:
            held_out = HeldOut(self.pairs, self.folds, fold, self.seed)
            for index in np.flatnonzero(self.folds == fold)[::step]:
                yield self.subjects[index], fold, held_out

    def _grid(self, case: _Case) -> tuple[pd.DataFrame, pd.DataFrame]:
        (subject, _, held_out), layers = case, list(self.pairs)
        assess = partial(edits.assess_fits, self.run.client, subject, held_out, layers)
        fits = self.run.piece(("fits", subject.id), assess)
        return fits, self._edit(
            "grid", subject, partial(self.design.grid, subject, held_out, layers)
        )

    def _references(self, best: pd.DataFrame, case: _Case) -> pd.DataFrame:
        subject, fold, held_out = case
        settings = best.loc[best["fold"] == fold, ["projection", "layer", "alpha"]].to_numpy()
        at = partial(edits.variants_of, subject, held_out, self.design.only(swept=False).effects)

        def variants() -> list[Variant]:
            return [one for kind, layer, alpha in settings for one in at(kind, layer, [alpha])]

        return self._edit("references", subject, variants)

    def _edit(
        self, phase: str, subject: Subject, make: Callable[[], list[Variant]]
    ) -> pd.DataFrame:
        def compute() -> pd.DataFrame:
            variants = make()
            return edits.tabulate(
                subject, variants, edits.score(self.run.client, subject, variants)
            )

        return self.run.piece((phase, subject.id), compute)

    def _cost(self, design: Design) -> float:
        return design.edits_per_layer * cost_per_edit(list(self.pairs), self.run.model.n_layers)
