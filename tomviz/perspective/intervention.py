"""The edits to one story's false-belief activation, and what each does to the model's answer."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tomviz.artifacts.kinds.study import Edit, ProjectionKind, Version
from tomviz.backends.protocol import Prompt, Scores
from tomviz.perspective.folds import HeldOut
from tomviz.perspective.projection import relative_error
from tomviz.perspective.views import View
from tomviz.runtime.client import Client


class Variant(NamedTuple):
    """One edit, and the vector that it adds to the residual stream."""

    projection: ProjectionKind
    layer: int
    alpha: float
    edit: Edit
    delta: np.ndarray


@dataclass(frozen=True)
class Subject:
    """A story ready to edit: its false-belief prompt, and its four views."""

    id: str
    prompt: Prompt
    views: Mapping[Version, View]

    @property
    def answers(self) -> dict[Version, tuple[float, float]]:
        return {version: (view.p_noticed, view.p_missed) for version, view in self.views.items()}

    def at(self, layer: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, y and ỹ."""
        versions = (Version.FALSE_BELIEF, Version.PPT_FALSE_BELIEF, Version.PPT_TRUE_BELIEF)
        x, y, y_true = (self.views[v].residuals[layer].astype(np.float64) for v in versions)
        return x, y, y_true


def paper_edits(
    subject: Subject, held_out: HeldOut, kind: ProjectionKind, layer: int, alphas: Sequence[float]
) -> list[Variant]:
    """The true-belief edit and its false-belief control, at each α."""
    x, y, y_true = subject.at(layer)
    projection = held_out.projection(kind, layer)
    return [
        Variant(kind, layer, alpha, edit, delta)
        for edit, target in ((Edit.TRUE_BELIEF, y_true), (Edit.FALSE_BELIEF, y))
        for alpha, delta in zip(alphas, projection.edits(x, target, np.array(alphas)), strict=True)
    ]


def reference_edits(
    subject: Subject, held_out: HeldOut, kind: ProjectionKind, layer: int, alpha: float, seed: int
) -> list[Variant]:
    """What shows whether the learned projection matters, matched to the paper's edit at this α."""
    x, y, y_true = subject.at(layer)
    alphas = np.array([alpha])
    size = np.linalg.norm(held_out.projection(kind, layer).edits(x, y_true, alphas))
    noise = np.random.default_rng([seed, layer, zlib.crc32(subject.id.encode())]).normal(
        size=len(x)
    )
    shuffled = held_out.projection(kind, layer, shuffled=True)
    deltas = {
        Edit.RANDOM: noise * size / np.linalg.norm(noise),
        Edit.PROJECTION_FREE: y_true - y,
        Edit.SHUFFLED_TRUE_BELIEF: shuffled.edits(x, y_true, alphas)[0],
        Edit.SHUFFLED_FALSE_BELIEF: shuffled.edits(x, y, alphas)[0],
    }
    return [Variant(kind, layer, alpha, edit, delta) for edit, delta in deltas.items()]


def score(
    client: Client,
    subject: Subject,
    variants: Sequence[Variant],
    top_k: int = 1,
    plain: bool = False,
) -> Scores:
    layers, deltas = np.array([v.layer for v in variants]), np.stack([v.delta for v in variants])
    return client.score(subject.prompt, layers, deltas, top_k, plain)


def tabulate(subject: Subject, variants: Sequence[Variant], scores: Scores) -> pd.DataFrame:
    """Rows of a study's `edits` table."""
    noticed, missed = scores.after.answers.T
    keys = [(subject.id, str(v.projection), v.layer, v.alpha, str(v.edit)) for v in variants]
    return pd.DataFrame(keys, columns=["story", "projection", "layer", "alpha", "edit"]).assign(
        margin_before=scores.before[:, 0] - scores.before[:, 1],
        logp_noticed=noticed,
        logp_missed=missed,
        off_choice=~np.isin(scores.after.top_ids[:, 0], subject.prompt.answers),
    )


def assess_fits(
    client: Client, subject: Subject, held_out: HeldOut, layers: Sequence[int]
) -> pd.DataFrame:
    """Rows of a study's `fits` table: how near each way of predicting y comes."""
    rows = []
    for layer in layers:
        x, y, _ = subject.at(layer)
        guesses = {"no_change": x, "mean_shift": x + held_out.mean_shift(layer)}
        guesses |= {str(k): held_out.projection(k, layer).predict(x) for k in ProjectionKind}
        errors = {name: relative_error(guess, y) for name, guess in guesses.items()}
        rows.append({"story": subject.id, "layer": layer, **errors})
    return pd.DataFrame(rows).assign(spells_answer=_spells_answer(client, subject, layers))


def _spells_answer(client: Client, subject: Subject, layers: Iterable[int]) -> np.ndarray:
    """Whether ỹ, sent straight to the output head, gives one of the answers (the logit lens)."""
    x = subject.views[Version.FALSE_BELIEF].residuals
    y_true = subject.views[Version.PPT_TRUE_BELIEF].residuals[list(layers)]
    scores = client.score(subject.prompt, np.full(len(y_true), len(x) - 1), y_true - x[-1])
    return np.isin(scores.after.top_ids[:, 0], subject.prompt.answers)
