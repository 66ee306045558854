"""Ridge probes, with the penalty chosen on folds that keep a dialogue together."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from tomviz.artifacts.kinds.probes import Linear
from tomviz.data.dialogues import Dialogue

FOLDS = 5
_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0)


@dataclass(frozen=True)
class Fit:
    """A probe fitted on every row, and each row's prediction by a probe that never saw its fold."""

    probe: Linear
    held_out: np.ndarray


def folds_of(dialogues: Sequence[Dialogue], rows: Iterable[int]) -> np.ndarray:
    """A fold for each row, given how many rows each dialogue has."""
    return np.repeat([zlib.crc32(d.id.encode()) % FOLDS for d in dialogues], list(rows))


def fit_layers(layers: Iterable[np.ndarray], targets: np.ndarray, folds: np.ndarray) -> Fit:
    """The mean of a probe on each layer's features, which validates better than the best one.

    It reads the layers' features side by side.
    """
    fits = [fit_ridge(features, targets, folds) for features in layers]
    weights = np.vstack([fit.probe.weights for fit in fits]) / len(fits)
    probe = Linear(weights, np.mean([fit.probe.bias for fit in fits], axis=0))
    return Fit(probe, np.mean([fit.held_out for fit in fits], axis=0))


def fit_ridge(features: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> Fit:
    """`features` is [rows, width], and `targets` [rows, outputs]. Features are standardised."""
    centre, scale, offset = features.mean(0), features.std(0) + 1e-6, targets.mean(0)
    x = ((features - centre) / scale).astype(np.float32)
    y = (targets - offset).astype(np.float32)
    masks = [folds == fold for fold in np.unique(folds)]
    grams = [(rows := x[mask]).T @ rows for mask in masks]
    gram, moment = sum(grams[1:], grams[0]), x.T @ y

    def solve(gram: np.ndarray, moment: np.ndarray, penalty: float) -> np.ndarray:
        damped = gram.copy()
        damped[np.diag_indices_from(damped)] += penalty * x.shape[1]
        factor = scipy.linalg.cho_factor(damped.T, overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, moment, check_finite=False)

    held_out = np.zeros((len(_PENALTIES), *y.shape), np.float32)
    for mask, own in zip(masks, grams, strict=True):
        rest = (gram - own, moment - x[mask].T @ y[mask])
        for i, penalty in enumerate(_PENALTIES):
            held_out[i, mask] = x[mask] @ solve(*rest, penalty)
    best = int(((held_out - y) ** 2).mean((1, 2)).argmin())
    weights = solve(gram, moment, _PENALTIES[best]) / scale[:, None]
    probe = Linear(weights, offset - centre @ weights)
    return Fit(probe, held_out[best] + offset)
