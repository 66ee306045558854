"""A story's edits and what each does to its answer, and the sweep that makes all of a study's."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from tomviz.belief.result import Version
from tomviz.belief.study.estimates import choose_settings, with_outcomes
from tomviz.belief.study.interventions import INTERVENTIONS, Context, installed_effects
from tomviz.belief.study.projection import ALPHAS, HeldOut, relative_error
from tomviz.belief.study.result import Effect, Pairs
from tomviz.belief.survey import Views
from tomviz.engine.client import Client
from tomviz.engine.protocol import NextTokens, Prompt, Scores
from tomviz.engine.run import Run
from tomviz.errors import TomvizError

PAIRED = (Version.FALSE_BELIEF, Version.PPT_FALSE_BELIEF, Version.PPT_TRUE_BELIEF)
"""The versions that give x, y and ỹ."""

_HEAD_COST = 0.15  # of the output head, as a share of a pass through every block

T = TypeVar("T")


class Variant(NamedTuple):
    """One edit, and the vector that it adds to the residual stream."""

    projection: str
    layer: int
    alpha: float
    edit: str
    delta: np.ndarray


@dataclass(frozen=True)
class Subject:
    """A story ready to edit: its false-belief prompt, and its four views."""

    id: str
    prompt: Prompt
    views: Views

    def at(self, layer: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, y and ỹ."""
        x, y, y_true = (self.views[v].residuals[layer].astype(np.float64) for v in PAIRED)
        return x, y, y_true


def pairs_at(views: Sequence[Views], layer: int) -> Pairs:
    """What a projection is fitted on, from each story's views."""
    return Pairs(*(np.stack([own[v].residuals[layer] for own in views]) for v in PAIRED))


def variants_of(
    subject: Subject,
    held_out: HeldOut,
    effects: Iterable[Effect],
    kind: str,
    layer: int,
    alphas: Sequence[float],
) -> list[Variant]:
    """The edit and any control of each of those interventions, at each α."""
    activations, variants = subject.at(layer), []
    context = Context(subject.id, kind, layer, np.array(alphas), *activations, held_out)
    shape = (len(alphas), len(context.x))
    for effect in effects:
        vectors = INTERVENTIONS[effect.name].vectors(context)
        usable = [v for v in vectors if np.shape(v) in (shape, shape[1:]) and np.isfinite(v).all()]
        if not len(vectors) == len(usable) == len(effect.edits):
            raise TomvizError(
                f"The intervention {effect.name} must give {shape[1]} finite numbers, once or "
                f"for each α, for each of its edits: {', '.join(effect.edits)}."
            )
        for edit, deltas in zip(effect.edits, vectors, strict=True):
            by_alpha = zip(alphas, np.broadcast_to(deltas, shape), strict=True)
            variants += [Variant(kind, layer, alpha, edit, delta) for alpha, delta in by_alpha]
    return variants


def score(
    client: Client,
    subject: Subject,
    variants: Sequence[Variant],
    top_k: int = 1,
    plain: bool = False,
) -> Scores:
    """An edit that is the same at every α, as the projection-free one is, runs once."""
    row_of: dict[tuple[int, bytes], int] = {}
    rows = [row_of.setdefault((one.layer, one.delta.tobytes()), len(row_of)) for one in variants]
    distinct = dict(zip(rows, variants, strict=True)).values()
    layers, deltas = np.array([v.layer for v in distinct]), np.stack([v.delta for v in distinct])
    found = client.score(subject.prompt, layers, deltas, top_k, plain)
    after = NextTokens(*(own[rows] for own in vars(found.after).values()))
    return Scores(found.before[rows], after)


def tabulate(subject: Subject, variants: Sequence[Variant], scores: Scores) -> pd.DataFrame:
    """Rows of a study's `edits` table."""
    (noticed, missed, *_), prompt = scores.after.answers.T, subject.prompt
    is_other_word = ~np.isin(scores.after.top_ids[:, 0], prompt.answers) & (not prompt.tails)
    keys = [(subject.id, str(v.projection), v.layer, v.alpha, v.edit) for v in variants]
    return pd.DataFrame(keys, columns=["story", "projection", "layer", "alpha", "edit"]).assign(
        margin_before=scores.before[:, 0] - scores.before[:, 1],
        logp_noticed=noticed,
        logp_missed=missed,
        off_choice=is_other_word | (scores.after.answers.argmax(1) > 1),
    )


def assess_fits(
    client: Client, subject: Subject, held_out: HeldOut, layers: Sequence[int]
) -> pd.DataFrame:
    """Rows of a study's `fits` table: how near each way of predicting y comes."""
    rows = []
    for layer in layers:
        x, y, _ = subject.at(layer)
        guesses = {"no_change": x, "mean_shift": x + held_out.mean_shift(layer)}
        guesses |= {kind: held_out.projection(kind, layer).predict(x) for kind in ALPHAS}
        errors = {name: relative_error(guess, y) for name, guess in guesses.items()}
        rows.append({"story": subject.id, "layer": layer, **errors})
    return pd.DataFrame(rows).assign(spells_answer=_spells_answer(client, subject, layers))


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
            for variant in variants_of(subject, held_out, effects, kind, layer, alphas)
        ]


def cost_per_edit(layers: Sequence[int], n_layers: int) -> float:
    """Roughly how many prompt tokens would take as long as one edit at each of the layers."""
    return sum((n_layers - 1 - layer) / n_layers + _HEAD_COST for layer in layers)


_Case = tuple[Subject, int, HeldOut]
"""A story, its fold, and the projections that were fitted without that fold."""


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
        assess = partial(assess_fits, self.run.client, subject, held_out, layers)
        fits = self.run.piece(("fits", subject.id), assess)
        variants = partial(self.design.grid, subject, held_out, layers)
        return fits, self._edit("grid", subject, variants)

    def _references(self, best: pd.DataFrame, case: _Case) -> pd.DataFrame:
        subject, fold, held_out = case
        settings = best.loc[best["fold"] == fold, ["projection", "layer", "alpha"]].to_numpy()
        at = partial(variants_of, subject, held_out, self.design.only(swept=False).effects)

        def variants() -> list[Variant]:
            return [one for kind, layer, alpha in settings for one in at(kind, layer, [alpha])]

        return self._edit("references", subject, variants)

    def _edit(
        self, phase: str, subject: Subject, make: Callable[[], list[Variant]]
    ) -> pd.DataFrame:
        def compute() -> pd.DataFrame:
            variants = make()
            return tabulate(subject, variants, score(self.run.client, subject, variants))

        return self.run.piece((phase, subject.id), compute)

    def _cost(self, design: Design) -> float:
        return design.edits_per_layer * cost_per_edit(list(self.pairs), self.run.model.n_layers)


def _spells_answer(client: Client, subject: Subject, layers: Iterable[int]) -> np.ndarray:
    """Whether ỹ, sent straight to the output head, gives one of the answers (the logit lens)."""
    x = subject.views[Version.FALSE_BELIEF].residuals
    y_true = subject.views[Version.PPT_TRUE_BELIEF].residuals[list(layers)]
    scores = client.score(subject.prompt, np.full(len(y_true), len(x) - 1), y_true - x[-1])
    return np.isin(scores.after.top_ids[:, 0], subject.prompt.answers)
