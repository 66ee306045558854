"""One story's trace, which starts as an estimate and whose strong cells are then made exact.

An exact map is nearly empty, and takes a pass for each cell. A gradient estimates them all at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation

from tomviz.belief.stories.story import Story
from tomviz.belief.trace.last_token import places_among
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.result import LEAST_GAP
from tomviz.core.patching import moved, noise_like
from tomviz.core.sites import Part

_SUSPECT = 0.03  # of the gap. Cells of a tenth should all be exact, and estimates can be low.
_SPREADING = 0.06  # of the gap, above which an exact cell makes its neighbours suspect
_NEIGHBOURS = np.ones((3, 1), bool)  # the same word, a layer up or down


@dataclass(frozen=True, eq=False)
class StoryTrace:
    """Every number is in log-odds of the true-belief answer. `missed` and `noticed` are unedited.

    `words` lists the places, and `patches` has how far each has `moved` the answer, by layer.
    `noise` has the same for noise, as large as each layer's strongest patch before the last word
    and in the same place. With one ending, `noticed` is NaN, and the log-odds are of the rival
    wrong answer. `heads` and `mlps` are as `LastToken` gives them. In each table, a row that
    isn't `exact` is an estimate.
    """

    story: Story
    missed: float
    noticed: float
    lens: pd.DataFrame
    words: Sequence[str]
    layers: Sequence[int]
    patches: pd.DataFrame
    noise: pd.DataFrame
    heads: pd.DataFrame | None = None
    mlps: pd.DataFrame | None = None
    fraction_done: float = 1.0


def trace_story(
    patcher: Patcher, layers: Sequence[int], exact: bool = False
) -> Iterator[StoryTrace]:
    """The trace so far, each time that it grows. One ending, and some models, are always exact."""
    words = _Words(patcher, layers)
    exact = exact or not patcher.can_estimate
    if patcher.can_estimate:
        yield words.trace(0.0)
    while (due := ~words.is_exact & (exact or words.suspects())).any():
        total = due.sum() + words.is_exact.sum()
        for place in np.flatnonzero(due.any(0)).tolist():
            words.patch(place, due[:, place])
            yield words.trace(words.is_exact.sum() / total)
    words.control(exact)
    parts = _at_last_token(patcher, layers, exact)
    yield replace(words.trace(1.0), heads=parts.get(Part.HEAD), mlps=parts.get(Part.MLP))


def _at_last_token(patcher: Patcher, layers: Sequence[int], exact: bool) -> dict[str, pd.DataFrame]:
    if not (patcher.last_token and (places := places_among(patcher.client.ready, layers))):
        return {}
    if exact:
        return {part: patcher.last_token.exactly(part, own) for part, own in places.items()}
    final = patcher.lens.iloc[-1]
    gap = max(LEAST_GAP, abs(final["noticed"] - final["missed"]))
    return patcher.last_token.estimated(places, _SUSPECT * gap)


class _Words:
    """The map as it stands. Its arrays are [layers, words]."""

    def __init__(self, patcher: Patcher, layers: Sequence[int]) -> None:
        self._patcher, self._layers, self._words = patcher, np.array(layers), patcher.ending.words
        self._moved, self._noise = patcher.estimated_words(layers)
        self.is_exact, self._is_controlled = np.zeros((2, *self._moved.shape), bool)

    def suspects(self) -> np.ndarray:
        """The cells that may be strong, and the one that a finding names."""
        sizes = abs(self._moved)
        gap = max(LEAST_GAP, abs(self._patcher.noticed - self._patcher.missed))
        spread = binary_dilation(self.is_exact & (sizes > _SPREADING * gap), _NEIGHBOURS)
        return spread | (sizes > _SUSPECT * gap) | self._strongest()

    def patch(self, place: int, rows: np.ndarray) -> None:
        tokens = self._words[place][2]
        patches = [self._patcher.patch(at, tokens) for at in self._layers[rows].tolist()]
        self._moved[rows, place] = moved(self._patcher.log_odds, patches)
        self.is_exact[rows, place] = True

    def control(self, at_each_layer: bool) -> None:
        """Try noise in place of the strongest patch."""
        self._is_controlled = self._strongest(at_each_layer)
        cells = np.argwhere(self._is_controlled)
        patches = (self._patcher.patch(self._layers[at], self._words[n][2]) for at, n in cells)
        controls = list(map(noise_like, patches))
        self._noise[self._is_controlled] = moved(self._patcher.log_odds, controls)

    def trace(self, fraction_done: float) -> StoryTrace:
        patcher, layers = self._patcher, self._layers
        parts, texts, _ = zip(*self._words, strict=True)
        places, rows = np.indices(self._moved.T.shape).reshape(2, -1)
        patches = {
            "part": np.take(parts, places),
            "place": places,
            "word": np.take(texts, places),
            "layer": layers[rows],
            "moved": self._moved[rows, places],
            "exact": self.is_exact[rows, places],
        }
        rows, places = np.nonzero(self._strongest(by_layer=True))
        noise = {
            "layer": layers[rows],
            "place": places,
            "moved": self._noise[rows, places],
            "exact": self._is_controlled[rows, places],
        }
        tables = pd.DataFrame(patches).dropna(), pd.DataFrame(noise).dropna()
        unedited = patcher.story, patcher.missed, patcher.noticed, patcher.lens
        return StoryTrace(*unedited, texts, layers.tolist(), *tables, fraction_done=fraction_done)

    def _strongest(self, by_layer: bool = False) -> np.ndarray:
        """The one cell before the last word that moves the answer most, or each layer's."""
        earlier = np.nan_to_num(self._moved, nan=-np.inf)
        earlier[:, -1] = -np.inf
        if not by_layer:
            return np.arange(earlier.size).reshape(earlier.shape) == earlier.argmax()
        return np.arange(len(self._words)) == earlier.argmax(1, keepdims=True)
