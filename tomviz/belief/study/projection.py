"""The perspective projection y ≈ xW + b, with rows as samples, and the edit that inverts it.

Everything is solved in float64, and W is never formed. Projections are cross-fitted, so that
every story is edited by one that never saw it.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from tomviz.belief.study.result import Pairs
from tomviz.belief.survey import N_FOLDS
from tomviz.errors import TomvizError

RIDGE_PENALTY = 1e-4  # the paper's λ
NO_FOLD = N_FOLDS  # a new story's, whose projections may learn from every fold
_PENALTY_GRID = np.logspace(-4, 4, 33)  # as multiples of the mean squared singular value

ALPHAS: dict[str, tuple[float, ...]] = {
    "anchored": (1e-5, 1e-3, 0.01, 0.1, 0.3, 1.0, 10.0),
    "ridge": (1e-10, 1e-8, 1e-6, 1e-4, 0.01, 1.0, 10.0),
}
"""Each grid goes down to where a smaller α no longer changes the edit."""


@dataclass(frozen=True)
class Projection:
    """W = left · diag(gains) · rightᵀ within a subspace, and `rest` times the identity outside it.

    `left` and `right` are [width, rank] with orthonormal columns. Where `rest` isn't 0 they span
    the same subspace, so this is the singular value decomposition of W.
    """

    left: np.ndarray
    gains: np.ndarray
    right: np.ndarray
    rest: float
    bias: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        inside = x @ self.left
        outside = x - inside @ self.left.T
        return (inside * self.gains) @ self.right.T + self.rest * outside + self.bias

    def edits(self, x: np.ndarray, target: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """x̃ − x = (target − xW − b) Wᵀ (WWᵀ + αI)⁻¹ for one story and each α: [alphas, width]."""
        miss = target - self.predict(x)
        inside = miss @ self.right
        outside = miss - self.right @ inside
        alpha = np.asarray(alphas)[:, None]
        within = (inside * self.gains / (self.gains**2 + alpha)) @ self.left.T
        return within + outside * self.rest / (self.rest**2 + alpha)


class HeldOut:
    """The projections for the stories of one fold, fitted on the other folds when first needed."""

    def __init__(self, pairs: Mapping[int, Pairs], folds: np.ndarray, fold: int, seed: int) -> None:
        self._pairs, self.seed = pairs, seed
        self._train = np.flatnonzero(folds != fold)
        # One random cycle through the training stories leaves none with its own partner.
        cycle = np.random.default_rng([seed, fold]).permutation(len(self._train))
        self._strangers = np.empty_like(self._train)
        self._strangers[cycle] = self._train[np.roll(cycle, 1)]
        self._fitted: dict[tuple[str, int, bool], Projection] = {}

    def projection(self, kind: str, layer: int, shuffled: bool = False) -> Projection:
        key = (kind, layer, shuffled)
        if key not in self._fitted:
            pairs = self._pairs[layer]
            partners = self._strangers if shuffled else self._train
            self._fitted[key] = fit(kind, pairs.x[self._train], pairs.y[partners])
        return self._fitted[key]

    def donor(self, story: str, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """ỹ and y of one training story, which is the same at every layer."""
        pairs, at = self._pairs[layer], self._train[zlib.crc32(story.encode()) % len(self._train)]
        assert pairs.y_true is not None
        return pairs.y_true[at], pairs.y[at]

    def mean_shift(self, layer: int) -> np.ndarray:
        pairs = self._pairs[layer]
        return (pairs.y[self._train] - pairs.x[self._train]).mean(axis=0)


def fit(kind: str, x: np.ndarray, y: np.ndarray) -> Projection:
    """Fit x to y, each [stories, width]."""
    methods = {"anchored": _fit_anchored, "ridge": _fit_ridge}
    if kind not in methods:
        raise TomvizError(f"This tomviz can show the {kind} projection's results, but not fit it.")
    return methods[kind](x.astype(np.float64), y.astype(np.float64))


def nearest_alpha(alphas: Iterable[float], alpha: float) -> float:
    """On a log scale."""
    return min(alphas, key=lambda own: abs(np.log(own) - np.log(alpha)))


def relative_error(predicted: np.ndarray, y: np.ndarray) -> float:
    return float(np.linalg.norm(predicted - y) / np.linalg.norm(y))


def _fit_ridge(x: np.ndarray, y: np.ndarray) -> Projection:
    """The paper's projection, which shrinks toward zero and has no more rank than stories."""
    u, s, vt = np.linalg.svd(x, full_matrices=False)
    weights = (s / (s**2 + RIDGE_PENALTY))[:, None] * (u.T @ y)
    p, gains, qt = np.linalg.svd(weights, full_matrices=False)
    return Projection(vt.T @ p, gains, qt.T, rest=0.0, bias=np.zeros(x.shape[1]))


def _fit_anchored(x: np.ndarray, y: np.ndarray) -> Projection:
    """W = I + Δ, with Δ a centred ridge fit of y − x: it shrinks toward "nothing changes"."""
    x_mean, mean_shift = x.mean(axis=0), (y - x).mean(axis=0)
    shifts = y - x - mean_shift
    u, s, vt = np.linalg.svd(x - x_mean, full_matrices=False)
    penalty = _leave_one_out_penalty(u, s, shifts)
    weights = (s / (s**2 + penalty))[:, None] * (u.T @ shifts)  # Δ = vtᵀ · weights
    basis, _ = np.linalg.qr(np.concatenate([vt, weights]).T)
    p, gains, qt = np.linalg.svd(np.eye(basis.shape[1]) + (vt @ basis).T @ (weights @ basis))
    bias = mean_shift - x_mean @ vt.T @ weights
    return Projection(basis @ p, gains, basis @ qt.T, rest=1.0, bias=bias)


def _leave_one_out_penalty(u: np.ndarray, s: np.ndarray, targets: np.ndarray) -> float:
    """The λ with the least leave-one-out error, from the hat matrix of a fit with an intercept."""
    n = len(u)
    gram = targets @ targets.T

    def error(penalty: float) -> float:
        miss = np.eye(n) - 1 / n - (u * (s**2 / (s**2 + penalty))) @ u.T
        return float(np.sum(np.diag(miss @ gram @ miss) / np.diag(miss) ** 2))

    return min(_PENALTY_GRID * (np.mean(s**2) or 1.0), key=error)
