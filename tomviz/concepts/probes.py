"""Mass-mean probes of pairs' activations, [pairs, 2, layers, width], with the positive first."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tomviz.concepts.pairs import Contrast
from tomviz.core import probe

_FOLDS = 4


def fit_at(activations: np.ndarray, layer: int) -> probe.Probe:
    x, labels, _ = _examples(activations)
    return probe.mass_mean(x[:, layer], labels)


def best_layer(activations: np.ndarray) -> int:
    """By the log-loss on held-out pairs."""
    x, labels, folds = _examples(activations)
    scores = [probe.held_out(probe.mass_mean, own, labels, folds) for own in x.swapaxes(0, 1)]
    return int(np.logaddexp(0, np.where(labels, -1, 1) * scores).mean(1).argmin())


def accuracies(pairs: Sequence[Contrast], activations: np.ndarray) -> pd.DataFrame:
    """A row for each layer and method. Shuffling swaps the two labels of half the pairs."""
    x, labels, folds = _examples(activations)
    is_swapped = np.random.default_rng(0).permutation(len(pairs)).repeat(2) % 2 == 1
    counts = probe.word_counts([text for pair in pairs for text in (pair.positive, pair.negative)])
    words = probe.guesses(probe.mass_mean, counts, labels, folds)
    table = probe.accuracies(probe.mass_mean, x, labels, folds, None, labels ^ is_swapped, words)
    return table.drop(columns="target")


def _examples(activations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each text's activations, label and fold. A pair stays together."""
    texts = np.arange(2 * len(activations))
    return activations.reshape(-1, *activations.shape[2:]), texts % 2 == 0, texts // 2 % _FOLDS
