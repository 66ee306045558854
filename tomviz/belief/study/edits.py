"""The edits to one story's false-belief activation, and what each does to the model's answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tomviz.belief.study.folds import HeldOut
from tomviz.belief.study.interventions import INTERVENTIONS, Context
from tomviz.belief.study.projection import ALPHAS, relative_error
from tomviz.belief.study.result import Effect, Version
from tomviz.belief.views import Views
from tomviz.engine.client import Client
from tomviz.engine.protocol import NextTokens, Prompt, Scores
from tomviz.errors import TomvizError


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
        versions = (Version.FALSE_BELIEF, Version.PPT_FALSE_BELIEF, Version.PPT_TRUE_BELIEF)
        x, y, y_true = (self.views[v].residuals[layer].astype(np.float64) for v in versions)
        return x, y, y_true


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


def _spells_answer(client: Client, subject: Subject, layers: Iterable[int]) -> np.ndarray:
    """Whether ỹ, sent straight to the output head, gives one of the answers (the logit lens)."""
    x = subject.views[Version.FALSE_BELIEF].residuals
    y_true = subject.views[Version.PPT_TRUE_BELIEF].residuals[list(layers)]
    scores = client.score(subject.prompt, np.full(len(y_true), len(x) - 1), y_true - x[-1])
    return np.isin(scores.after.top_ids[:, 0], subject.prompt.answers)
