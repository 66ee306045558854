"""Activation patching, from the ending that notices the event into the one that misses it.

A story with one ending has no other to patch from. There a patch is a mean ablation: it writes the
mean of that layer's activations from the event on, and shows what the answer rests on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tomviz.backends.forward_protocol import Add, Cache, Edit, Forward, Input, Replace, Site
from tomviz.backends.protocol import Prompt
from tomviz.data.stories import Story
from tomviz.perspective.endings import Ending, endings_of
from tomviz.runtime.client import Client

_COARSE_LAYERS = 8  # in the first round over the words
_COLUMNS = ["part", "place", "word", "layer", "moved"]


@dataclass(frozen=True, eq=False)
class StoryTrace:
    """Every number is in log-odds of the true-belief answer. `missed` and `noticed` are unedited.

    `words` lists the places, and `patches` has how far each has `moved` the answer, by layer.
    `noise` has the same for noise, as large as each layer's strongest patch and in the same place.
    With one ending, `noticed` is NaN, and the log-odds are of the rival wrong answer.
    """

    story: Story
    missed: float
    noticed: float
    lens: pd.DataFrame
    words: Sequence[str]
    layers: Sequence[int]
    patches: pd.DataFrame
    noise: pd.DataFrame

    @property
    def fraction_done(self) -> float:
        return (len(self.patches) + len(self.noise)) / ((len(self.words) + 1) * len(self.layers))


class Patcher:
    """The endings differ in length, so their tokens are paired from the end, which they share."""

    def __init__(self, client: Client, story: Story, readout: str) -> None:
        self._client, self._story = client, story
        endings = endings_of(client, story, readout)
        self.ending = endings["missed"]
        tokens = np.arange(self.ending.percept.start, len(self.ending.prompt.ids))
        if noticed := endings.get("noticed"):
            paired = tokens + len(noticed.prompt.ids) - len(self.ending.prompt.ids)
            self._source = noticed.activations(client, paired.clip(noticed.percept.start).tolist())
            self.noticed, lens_noticed = self._unedited(noticed, self._source)
        self._own = self.ending.activations(client, tokens.tolist())
        self.missed, lens_missed = self._unedited(self.ending, self._own)
        if not noticed:
            self._source = np.broadcast_to(self._own.mean(1, keepdims=True), self._own.shape)
            self.noticed, lens_noticed = np.nan, np.full_like(lens_missed, np.nan)
        lens = pd.DataFrame({"missed": lens_missed, "noticed": lens_noticed})
        self.lens = lens.rename_axis("layer").reset_index()

    def by_part(self, layers: Sequence[int]) -> pd.DataFrame:
        """Each part of the story patched whole, beside noise of the same size."""
        places = [(part, at) for part in self.ending.parts for at in layers]
        sites = [(at, self.ending.parts[part]) for part, at in places]
        moved = self._moved([make(*site) for make in (self.patch, self._noise) for site in sites])
        patched, noise = np.split(moved, 2)
        return pd.DataFrame(places, columns=["part", "layer"]).assign(moved=patched, noise=noise)

    def by_word(self, layers: Sequence[int]) -> Iterator[StoryTrace]:
        """The trace so far, after each word. A few layers come first, and then those between."""
        words, rows, noise = (
            self.ending.words,
            list[tuple[object, ...]](),
            list[tuple[int, int, float]](),
        )

        def so_far() -> StoryTrace:
            patches = pd.DataFrame(rows, columns=_COLUMNS).sort_values(["place", "layer"])
            controls = pd.DataFrame(sorted(noise), columns=["layer", "place", "moved"])
            unedited = (self._story, self.missed, self.noticed, self.lens)
            texts = [text for _, text, _ in words]
            return StoryTrace(*unedited, texts, layers, patches.reset_index(drop=True), controls)

        for some in _coarse_to_fine(layers):
            found = []
            for place, (part, word, tokens) in enumerate(words):
                found.append(self._moved([self.patch(at, tokens) for at in some]))
                rows += [(part, place, word, *own) for own in zip(some, found[-1], strict=True)]
                yield so_far()
            strongest = list(zip(some, np.argmax(found, axis=0).tolist(), strict=True))
            moved = self._moved([self._noise(at, words[place][2]) for at, place in strongest])
            noise += [(*site, own) for site, own in zip(strongest, moved, strict=True)]
            yield so_far()

    def _unedited(self, ending: Ending, activations: np.ndarray) -> tuple[float, np.ndarray]:
        """Its log-odds, and the logit lens: each layer's last token sent straight to the head."""
        to_head = [[Replace(Site(-1), own)] for own in activations[:, -1]]
        _, lens = self._log_odds(replace(ending.prompt, tails=()), to_head)
        return float(self._log_odds(ending.prompt, [()])[0, 0]), lens

    def _log_odds(self, prompt: Prompt, variants: Sequence[Sequence[Edit]]) -> np.ndarray:
        """[2, variants]: unedited, and under each variant."""
        asked = Input(prompt.ids, prompt.continuations, variants)
        (found,) = self._client.forward(Forward([asked], cache=Cache.PREFIX))
        sums = np.stack([found.unedited, found.logprobs]).astype(float)
        return sums[..., 0] - sums[..., 1]

    def _moved(self, edits: Sequence[Edit]) -> np.ndarray:
        before, after = self._log_odds(self.ending.prompt, [[edit] for edit in edits])
        return after - before

    def patch(self, layer: int, tokens: range) -> Edit:
        return Replace(Site(layer, tokens), self._source[layer, self._rows(tokens)])

    def _noise(self, layer: int, tokens: range) -> Edit:
        change = self._source[layer, self._rows(tokens)] - self._own[layer, self._rows(tokens)]
        noise = np.random.default_rng([layer, tokens.start]).normal(size=change.shape)
        scale = np.linalg.norm(change, axis=1) / np.linalg.norm(noise, axis=1)
        return Add(Site(layer, tokens), noise * scale[:, None])

    def _rows(self, tokens: range) -> np.ndarray:
        return np.array(tokens) - self.ending.percept.start


def _coarse_to_fine(layers: Sequence[int]) -> list[Sequence[int]]:
    step = -(-len(layers) // _COARSE_LAYERS)
    first = layers[step // 2 :: step]
    return [some for some in (first, [at for at in layers if at not in first]) if some]
