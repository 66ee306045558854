"""Cross-fitting: every kept story is edited by projections that never saw it."""

import zlib
from collections.abc import Mapping

import numpy as np

from tomviz.belief.study.projection import Projection, fit
from tomviz.belief.study.result import Pairs

N_FOLDS = 5
NO_FOLD = N_FOLDS  # a new story's, whose projections may learn from every fold


def assign_folds(n_stories: int, seed: int) -> np.ndarray:
    """Deal each run of five stories to the five folds.

    A story's fold depends on its place in the set alone, not on the model or on `--limit`.
    """
    rng = np.random.default_rng(seed)
    runs = [rng.permutation(N_FOLDS) for _ in range(-(-n_stories // N_FOLDS))]
    return np.concatenate(runs)[:n_stories]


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
