"""Activation patching, from the ending with the true belief into the one with the false belief.

A story with one ending has no other to patch from. There a patch is a mean ablation: it writes the
mean of that layer's activations from the event on, and shows what the answer rests on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from tomviz.belief.endings import endings_of
from tomviz.belief.stories.story import Story
from tomviz.core.patching import head_by_head, moved, moved_beside_noise, noise_like, paired
from tomviz.core.sites import Part, Replace, Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Input
from tomviz.engine.protocol import Prompt

_COARSE_LAYERS = 8  # in the first round over the words
_COLUMNS = ["part", "place", "word", "layer", "moved"]


@dataclass(frozen=True, eq=False)
class StoryTrace:
    """Every number is in log-odds of the true-belief answer. `missed` and `noticed` are unedited.

    `words` lists the places, and `patches` has how far each has `moved` the answer, by layer.
    `noise` has the same for noise, as large as each layer's strongest patch before the last word
    and in the same place. With one ending, `noticed` is NaN, and the log-odds are of the rival
    wrong answer. `heads` is as `Patcher.by_head` gives it.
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

    @property
    def fraction_done(self) -> float:
        return (len(self.patches) + len(self.noise)) / ((len(self.words) + 1) * len(self.layers))


class Patcher:
    """The endings differ in length, so their tokens are paired from the end, which they share."""

    def __init__(self, client: Client, story: Story, readout: str) -> None:
        self._client, self._story = client, story
        endings = endings_of(client, story, readout)
        self.ending = endings["missed"]
        self._other = noticed = endings.get("noticed")
        prompt = self.ending.prompt
        self._log_odds = partial(client.log_odds, prompt.ids, prompt.continuations)
        tokens = range(self.ending.percept.start, len(prompt.ids))
        if noticed:
            sources = paired(range(noticed.percept.start, len(noticed.prompt.ids)), tokens)
            self._source = noticed.activations(client, sources)
            self.noticed, lens_noticed = self._unedited(noticed.prompt, self._source)
        own = self.ending.activations(client, tokens)
        self.missed, lens_missed = self._unedited(prompt, own)
        if not noticed:
            self._source = np.broadcast_to(own.mean(1, keepdims=True), own.shape)
            self.noticed, lens_noticed = np.nan, np.full_like(lens_missed, np.nan)
        lens = pd.DataFrame({"missed": lens_missed, "noticed": lens_noticed})
        self.lens = lens.rename_axis("layer").reset_index()

    def by_part(self, layers: Sequence[int]) -> pd.DataFrame:
        """Each part of the story patched whole, beside noise of the same size."""
        places = [(part, at) for part in self.ending.parts for at in layers]
        patches = [self.patch(at, self.ending.parts[part]) for part, at in places]
        patched, noise = moved_beside_noise(self._log_odds, patches)
        return pd.DataFrame(places, columns=["part", "layer"]).assign(moved=patched, noise=noise)

    def by_head(self, layers: Sequence[int]) -> pd.DataFrame:
        """Each head patched at the last token, beside noise. A story needs both endings for it.

        The log-odds are of the answers' first differing tokens, which that token predicts.
        """
        assert self._other
        prompt, site = self.ending.prompt, Site(layers, part=Part.HEAD)
        read = Forward([Input(self._other.prompt.ids)], site, cache=Cache.PREFIX)
        site = replace(site, tokens=len(prompt.ids) - 1)  # which seeds the noise
        found = zip(layers, self._client.forward(read)[0].activations[0], strict=True)
        patches = [one for at, own in found for one in head_by_head(replace(site, layers=at), own)]
        log_odds = partial(self._client.log_odds, prompt.ids, [(own,) for own in prompt.answers])
        patched, noise = moved_beside_noise(log_odds, patches)
        places = [(one.site.layers, one.site.heads) for one in patches]
        return pd.DataFrame(places, columns=["layer", "head"]).assign(moved=patched, noise=noise)

    def in_full(self, layers: Sequence[int]) -> Iterator[StoryTrace]:
        """The trace so far, word by word, and at last with any heads."""
        for trace in self.by_word(layers):
            yield trace
        if self._other and (with_heads := head_layers(self._client, layers)):
            yield replace(trace, heads=self.by_head(with_heads))

    def by_word(self, layers: Sequence[int]) -> Iterator[StoryTrace]:
        """The trace so far, after each word. A few layers come first, and then those between."""
        words = self.ending.words
        rows: list[tuple[object, ...]] = []
        noise: list[tuple[int, int, float]] = []

        def so_far() -> StoryTrace:
            patches = pd.DataFrame(rows, columns=_COLUMNS).sort_values(["place", "layer"])
            controls = pd.DataFrame(sorted(noise), columns=["layer", "place", "moved"])
            unedited = (self._story, self.missed, self.noticed, self.lens)
            texts = [text for _, text, _ in words]
            return StoryTrace(*unedited, texts, layers, patches.reset_index(drop=True), controls)

        for some in _coarse_to_fine(layers):
            found = []
            for place, (part, word, tokens) in enumerate(words):
                found.append(moved(self._log_odds, [self.patch(at, tokens) for at in some]))
                rows += [(part, place, word, *own) for own in zip(some, found[-1], strict=True)]
                yield so_far()
            strongest = list(zip(some, np.argmax(found[:-1], axis=0).tolist(), strict=True))
            controls = [noise_like(self.patch(at, words[place][2])) for at, place in strongest]
            shifts = moved(self._log_odds, controls)
            noise += [(*site, own) for site, own in zip(strongest, shifts, strict=True)]
            yield so_far()

    def patch(self, layer: int, tokens: range) -> Replace:
        rows = np.array(tokens) - self.ending.percept.start
        return Replace(Site(layer, tokens), self._source[layer, rows])

    def _unedited(self, prompt: Prompt, activations: np.ndarray) -> tuple[float, np.ndarray]:
        """Its log-odds, and the logit lens: each layer's last token sent straight to the head."""
        to_head = [[Replace(Site(-1), own)] for own in activations[:, -1]]
        _, lens = self._client.log_odds(prompt.ids, [(own,) for own in prompt.answers], to_head)
        return float(self._client.log_odds(prompt.ids, prompt.continuations, [()])[0, 0]), lens


def head_layers(client: Client, layers: Sequence[int]) -> list[int]:
    """All with heads from the lowest of those to the highest, as a head is quick to patch."""
    return [at for at in client.ready.head_layers if min(layers) <= at <= max(layers)]


def _coarse_to_fine(layers: Sequence[int]) -> list[Sequence[int]]:
    step = -(-len(layers) // _COARSE_LAYERS)
    first = layers[step // 2 :: step]
    return [some for some in (first, [at for at in layers if at not in first]) if some]
