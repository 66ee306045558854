"""Mass-mean probes at every layer, beside shuffled labels and the words alone."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from tomviz.data.contrasts import Contrast
from tomviz.intervals import rate

METHODS = {"probe": "The probe", "shuffled": "Shuffled labels", "words": "Words alone"}

_FOLDS = 4
_EACH_SIDE = 3.0  # the log-odds that a probe gives the mean of the positive texts


def fit_probe(sides: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and a bias from [pairs, 2, width]. It cuts halfway between the two sides' means."""
    positive, negative = sides.mean(0)
    difference = positive - negative
    weights = 2 * _EACH_SIDE * difference / (difference @ difference or 1)
    return weights, float(-weights @ (positive + negative) / 2)


def held_out_margins(sides: np.ndarray) -> np.ndarray:
    """[pairs, 2]: each text's log-odds of its own label, by a probe that never saw its pair."""
    folds, margins = np.arange(len(sides)) % _FOLDS, np.zeros(sides.shape[:2])
    for fold in np.unique(folds):
        weights, bias = fit_probe(sides[folds != fold])
        margins[folds == fold] = (sides[folds == fold] @ weights + bias) * [1, -1]
    return margins


def best_layer(activations: np.ndarray) -> int:
    """Of [pairs, 2, layers, width], by the log-loss on held-out pairs."""
    layers = np.moveaxis(activations, 2, 0)
    return int(np.argmin([np.logaddexp(0, -held_out_margins(own)).mean() for own in layers]))


def accuracies(pairs: Sequence[Contrast], activations: np.ndarray) -> pd.DataFrame:
    """A row for each layer and method. Shuffling swaps the two texts of half the pairs."""
    is_swapped = np.random.default_rng(0).permutation(len(pairs)) % 2 == 1
    shuffled = np.where(is_swapped[:, None, None, None], activations[:, ::-1], activations)
    words = _accuracy(_word_features(pairs))
    return pd.DataFrame(
        {"layer": layer, "method": method, **own}
        for layer in range(activations.shape[2])
        for method, own in zip(
            METHODS,
            (_accuracy(activations[:, :, layer]), _accuracy(shuffled[:, :, layer]), words),
            strict=True,
        )
    )


def _accuracy(sides: np.ndarray) -> dict[str, float]:
    return asdict(rate((held_out_margins(sides) > 0).ravel()))


def _word_features(pairs: Sequence[Contrast]) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    texts = [text for pair in pairs for text in (pair.positive, pair.negative)]
    counts = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", max_features=5000).fit_transform(texts)
    return counts.toarray().reshape(len(pairs), 2, -1)
